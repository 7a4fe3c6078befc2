import re
import shlex
from pathlib import Path

import pytest
from typer.main import get_command

from petid import __version__
from petid.cli import app

PAGES = sorted((Path(__file__).parents[2] / "docs").glob("*.md"))
MANUAL = "\n".join(page.read_text(encoding="utf-8") for page in PAGES)


def walk(name, command):
    yield name, command
    for word, child in getattr(command, "commands", {}).items():
        yield from walk(f"{name} {word}", child)


COMMANDS = dict(walk("petid", get_command(app)))
LEAVES = {name: command for name, command in COMMANDS.items() if not hasattr(command, "commands")}


def parse(example):
    name = next(name for name in LEAVES if f"{example} ".startswith(f"{name} "))
    return LEAVES[name].make_context(name, shlex.split(example.removeprefix(name), comments=True))


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_an_example_that_parses(petid, name):
    examples = re.findall(r"^ +(petid .*)", petid(f"{name[6:]} --help").stdout, re.M)
    assert examples and all(example.startswith(name) and parse(example) for example in examples)


@pytest.mark.parametrize("name", ["petid", *LEAVES])
def test_every_command_and_option_is_documented(name):
    sections = dict(re.findall(r"^## ([^\n]+)\n(.*?)(?=^## |\Z)", MANUAL, re.M | re.S))
    section = sections[name.split()[1] if " " in name else "Every command"]
    assert name in section
    flags = [flag for option in COMMANDS[name].params for flag in option.opts if flag[0] == "-"]
    known = re.findall(r"-[\w-]+", section + sections["Every command"])
    assert set(flags) <= set(known)


def test_the_manuals_examples_parse():
    examples = re.findall(r"^petid \w.*", MANUAL, re.M)
    assert examples and all(map(parse, examples))


def test_version(petid):
    assert petid("--version").stdout == f"petid {__version__}\n"
