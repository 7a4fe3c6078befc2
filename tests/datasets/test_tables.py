import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from petid.datasets import tables
from petid.datasets.tables import Column, PhotoResolver, read_pairs, read_table, table_text
from petid.errors import TableError

DOG, NOTES = Column(("dog ID",)), Column(("notes",), required=False)
seeded = settings(max_examples=60, derandomize=True, database=None, deadline=None)
awkward = st.sampled_from(["007", "NA", "nan", "-1", "1e5", "'=x", "985112345678901"]) | st.text(
    "a1é狗 ,;|\t\r\n\"'=+-@\\#\x85", max_size=6
)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    table = tmp_path_factory.mktemp("tables") / "dogs.csv"

    def read(text, encoding="utf-8"):
        table.write_bytes(text.encode(encoding))
        return [(row[DOG], row[NOTES]) for row in read_table(table, (DOG, NOTES))]

    return read


@seeded
@given(
    rows=st.lists(
        st.tuples(awkward.filter(str.strip), awkward).filter(lambda r: "'" not in "".join(r)),
        min_size=1,
        max_size=4,
    ),
    separator=st.sampled_from(",;\t"),
    ending=st.sampled_from(["\r\n", "\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig"]),
    header=st.sampled_from([("dog ID", "notes"), (" DOG_ID ", "Notes")]),
    above=st.sampled_from([[], [["Dogs, May; all"], []]]),
    blank=st.sampled_from([[], [[]], [["", "", ""]]]),
)
def test_any_way_of_saving_gives_the_clean_result(
    read, rows, separator, ending, encoding, header, above, blank
):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator=ending, quoting=csv.QUOTE_ALL)
    writer.writerows([*above, header, *blank, *rows, *blank])
    assert read(text.getvalue(), encoding) == [(dog.strip(), notes.strip()) for dog, notes in rows]


@seeded
@given(st.lists(st.tuples(awkward.filter(bool), awkward), min_size=1, max_size=4))
def test_what_petid_writes_reads_back(read, rows):
    assert read(table_text(["dog ID", "notes"], rows)) == rows


def test_unquoted_tabs_keep_empty_cells_in_place(read):
    assert read("age\tdog ID\tsex\tnotes\n\tNA\t\tshy\n3\t007\n") == [("NA", "shy"), ("007", "")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no header row with 'dog ID'"),
        ("1,shy\n", "no header row"),
        ("dog ID,notes\n\n", "no rows"),
        ("dog ID,notes,Dog_ID\n1,a,2\n", "row 1: 'dog ID' and 'Dog_ID'"),
        ("Title\n\ndog ID,notes\n1,a\n,b\n", "row 5: the dog ID is empty"),
        ("dog ID,notes\n1,shy, bites\n", "row 2: more cells"),
        ('dog ID,notes\n1,"shy\n2,b\n', "row 2: a quotation mark"),
        ('dog ID,notes\n1,"a\nb"\n\n2,"shy\n3,"calm"\n', "row 4: a quotation mark"),
    ],
)
def test_a_doubtful_table_names_the_row_and_cause(read, text, message):
    with pytest.raises(TableError, match=message):
        read(text)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_the_encodings_of_excel_on_windows_are_read(read, encoding):
    text = "dog ID\nZoé\nO\u2019Brien\n"
    assert read(text, encoding) == read(text) != read("dog ID\nZoe\nO'Brien\n")


def test_oversized_tables_are_refused(read, monkeypatch):
    with pytest.raises(TableError, match="million cells"):
        read("dog ID,notes" + "," * 5000 + "\n" * 5000)
    monkeypatch.setattr(tables, "MAX_TABLE_BYTES", 5)
    with pytest.raises(TableError, match="larger than"):
        read("dog ID\n1\n")


def test_names_resolve_across_systems(tmp_path):
    (tmp_path / "sub").mkdir()
    for name in ("A_1.jpg", "B*2_.jpg", "sub/Zoe\u0301.JPG", "C*_.jpg", "C_*.jpg"):
        (tmp_path / name).touch()
    resolve = PhotoResolver(tmp_path).resolve
    assert resolve("A*1.jpg") == tmp_path / "A_1.jpg"
    assert resolve("B_2_.jpg") == tmp_path / "B*2_.jpg"
    assert resolve(".\\sub\\Zoé.jpg").samefile(tmp_path / "sub/Zoe\u0301.JPG")
    assert resolve("C_*.jpg") == tmp_path / "C_*.jpg"
    assert not resolve("C__.jpg").exists()  # either of two files, so neither


def test_pairs_keep_their_spelling_and_their_missing_photos(tmp_path):
    (tmp_path / "A_1.jpg").touch()
    (tmp_path / "pairs.csv").write_text("Image B;Image A\n-gone.jpg;A*1.jpg\n" + "x;y\n" * 2)
    first, *repeated = read_pairs(tmp_path / "pairs.csv", tmp_path)
    assert (first.name_a, first.name_b) == ("A*1.jpg", "-gone.jpg")
    assert (first.path_a, first.path_b) == (tmp_path / "A_1.jpg", tmp_path / "-gone.jpg")
    assert len(repeated) == 2
