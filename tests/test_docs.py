import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize("number", range(len(blocks(ROOT / "docs/python.md", "python"))))
def test_the_python_examples_run(number, capsys):
    exec(blocks(ROOT / "docs/python.md", "python")[number], {})
    assert capsys.readouterr().out


def test_ci_runs_the_readme_test_command():
    lines = [line for block in blocks(ROOT / "README.md", "sh") for line in block.splitlines()]
    [command] = [line for line in lines if line.endswith("just test")]
    assert command in (ROOT / ".ci/run").read_text().splitlines()


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    for page in PAGES:
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
