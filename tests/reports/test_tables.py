import csv
import io

import numpy as np
import pytest

from petid.errors import OutputError
from petid.reports.tables import write_table


def cells(row, **options):
    stream = io.StringIO(newline="")
    write_table(stream, ["x"] * len(row), [row], **options)
    return list(csv.reader(io.StringIO(stream.getvalue(), newline="")))[1]


@pytest.mark.parametrize("text", ["=1+1", "+44", "-a.jpg", "-1+2", "@A1", "\t=1", "\r=1", " =1"])
def test_formulas_are_guarded_unless_exact(text):
    assert cells([text]) == [f"'{text}"]
    assert cells([text], exact=True) == [text]


def test_numbers_and_digits_are_left_alone():
    row = [-3, -1e-7, np.float32(-0.5), "-0.250", "007", "985112345678901", None]
    assert cells(row) == ["-3", "-1e-07", "-0.5", "-0.250", "007", "985112345678901", ""]


@pytest.mark.parametrize(
    ("name", "exact", "content"),
    [
        ("Zoe", False, "dog\nZoe\n"),
        ("Zoé", False, "\ufeffdog\nZoé\n"),
        ("Zoé", True, "dog\nZoé\n"),
        ("Zo\udce9", False, "dog\nZo\\udce9\n"),
    ],
)
def test_only_a_file_that_needs_a_byte_order_mark_gets_one(tmp_path, name, exact, content):
    stream = io.StringIO()
    for destination in (tmp_path / "out.csv", stream):
        write_table(destination, ["dog"], [[name]], exact=exact)
    assert (tmp_path / "out.csv").read_bytes() == content.encode()
    assert stream.getvalue() == content.removeprefix("\ufeff")


def test_an_interruption_leaves_the_earlier_table_whole(tmp_path):
    def rows():
        yield ["new"]
        raise KeyboardInterrupt

    (tmp_path / "out.csv").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_table(tmp_path / "out.csv", ["dog"], rows())
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("name", ["folder", "file/out.csv"])
def test_a_bad_destination_is_found_before_the_work(tmp_path, name):
    (tmp_path / "folder").mkdir()
    (tmp_path / "file").touch()
    rows = iter([["Rex"]])
    with pytest.raises(OutputError, match="cannot write"):
        write_table(tmp_path / name, ["dog"], rows)
    assert list(rows) == [["Rex"]]
