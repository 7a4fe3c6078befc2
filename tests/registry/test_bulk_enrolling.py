import csv
import io
from datetime import datetime
from pathlib import Path

import pytest
from openpyxl import Workbook, load_workbook

from petid import Record
from petid.errors import TableError
from petid.registry import doubts
from petid.reports.records import gallery_table
from petid.reports.tables import write_table

INTAKE = [
    ["Animal ID", "Name", "Chip ID", "Owner", "Breed", "Status"],
    ["A1", "Zoë", "056000000000017", "José O\u2019Brien", "Lévrier; small", "Lost"],
    ["007", "NA", "n/a", "", "=1+1", "Adopted"],
    ["A3", "None", "", "", "", ""],
]
RECORDS = [
    Record("NA", ref="007", details={"Breed": "=1+1", "Status": "Adopted"}),
    Record("None", ref="A3"),
    Record(
        *("Zoë", "056000000000017", "José O\u2019Brien"),
        ref="A1",
        status="lost",
        details={"Breed": "Lévrier; small"},
    ),
]


def records(registry):
    return [dog.record for dog in registry.gallery.dogs()]


def save_workbook(rows, path="table.xlsx"):
    book = Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)
    return book


@pytest.fixture
def send(office):
    def enrol(text):
        Path("table.csv").write_text(text, encoding="utf-8")
        return office.enroll_from("table.csv")

    return enrol


CHIP = "90000000000000"


@pytest.mark.parametrize(
    ("tables", "expected"),
    [
        (["chip-id"], [(Record("Bella", f"{CHIP}1"), 1), (Record("Bella", f"{CHIP}2"), 1)]),
        (["unknown-name"], [(Record("Rex", f"{CHIP}3"), 1), *[(Record("Unknown"), 1)] * 2]),
        (["two-photos"], [(Record("Rex", ref="A1", details={"Owner Phone": "555 0100"}), 2)]),
        (
            ["excel-text"],
            [(Record("Max", "056000000000018"), 1), (Record("Rex", "056000000000017"), 1)],
        ),
        (["run-together"], [(Record("Rex", f"{CHIP}1", ref="D1"), 1)]),
        (["week-1", "week-2"], [(Record("Bella", f"{CHIP}1", ref="A17"), 2)]),
        (
            ["windows"],
            [
                (
                    Record(
                        "Zoë",
                        "900 000 000 000 001",
                        "José O\u2019Brien",
                        ref="A1",
                        details={"Breed": "Lévrier"},
                    ),
                    1,
                ),
                (Record("Émile", ref="A2", details={"Breed": "Beagle"}), 0),
            ],
        ),
    ],
)
def test_the_awkward_tables_sent_twice(registry, samples, tables, expected):
    for name in tables * 2:
        done = registry.enroll_from(samples / f"awkward/tables/{name}.csv", cropped=True)
        assert done.problems == ()
    found = [(dog.record, dog.photos) for dog in registry.gallery.dogs()]
    assert sorted(found, key=lambda pair: (pair[0].name, pair[0].microchip)) == expected
    assert (done.dogs_added, done.photos_added, done.dogs_updated) == (0, 0, 0)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("separator", ",;\t")
def test_a_table_saved_in_other_ways_gives_the_same_records(office, encoding, separator):
    text = io.StringIO()
    rows = [["Dog"], ["Intake, week 3"], [], *INTAKE, [], ["Total: 3"]]
    csv.writer(text, delimiter=separator).writerows(rows)
    Path("table.csv").write_bytes(text.getvalue().encode(encoding))
    office.enroll_from("table.csv")
    assert records(office) == RECORDS


@pytest.mark.parametrize("name", ["list.xlsx", "list.csv"])
def test_a_written_list_goes_back_in_unchanged(office, name):
    write_table(Path(name), INTAKE[0], INTAKE[1:])
    office.enroll_from(name)
    assert records(office) == RECORDS
    office.enroll("No ref")
    write_table(Path(name), *gallery_table(office.gallery.dogs()))
    assert [row.action for row in office.preview(name).rows] == ["unchanged"] * 4


def test_a_written_workbook_holds_text_and_no_formula():
    write_table(Path("out.xlsx"), ["chip", "note", "photos"], [["007", "=1+1\x07", 2]])
    cells = [(cell.value, cell.data_type) for cell in load_workbook("out.xlsx").active[2]]
    assert cells == [("007", "s"), ("=1+1\ufffd", "s"), (2, "n")]


def test_a_workbooks_numbers_and_dates_read_as_they_are_shown(office):
    rows = [
        ["ID", "Name", "Chip", "Status date"],
        [7.0, "Rex", 56000000000017, datetime(2026, 1, 2)],
    ]
    book = save_workbook([["Report"], *rows])
    book.active["C3"].number_format = "0" * 15
    book.save("table.xlsx")
    office.enroll_from("table.xlsx")
    assert records(office) == [Record("Rex", "056000000000017", ref="7", status_date="2026-01-02")]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([["Name", "Chip"], ["Rex", 9851120000000001234]], "row 2: a spreadsheet has turned"),
        ([["Name", "Owner"], ["Rex", "=A1"]], "cell B2: the formula has no result"),
        ([["Rex", "Dog", "Boxer"], ["Max", "Dog", "Pug"]], "no header row"),
    ],
)
def test_a_doubtful_workbook_names_the_cause(office, rows, message):
    save_workbook(rows)
    with pytest.raises(TableError, match=message):
        office.enroll_from("table.xlsx")


def test_a_known_row_updates_and_a_contradiction_is_left_out(office, send):
    send(
        "id,name,chip,owner,Breed\nA1,Rex,1,Ann,Pug\n,Max,2,Bo,\nA3,Stray,3,,\nA4,Ty,4,,\nA5,Jo,,,"
    )
    week = (
        "id,name,chip,owner,BREED\nA1,,,Cy,\nA2,max,2,,Boxer\nA3,Luna,,,\nA4,Fido,,Di,\nA5,Jo,1,,"
    )
    Path("week.csv").write_text(week)
    preview, before = office.preview("week.csv"), records(office)
    assert [row.action for row in preview.rows] == ["update"] * 3 + ["question"] * 2
    assert (preview.columns["id"], preview.columns["BREED"], records(office)) == (
        "ref",
        "detail",
        before,
    )
    done = send(week)
    assert [problem.code for problem in done.problems] == ["field_differs", "chip_taken"]
    assert (done.dogs_added, done.dogs_updated) == (0, 3)
    assert records(office) == [
        Record("Jo", ref="A5"),
        Record("Luna", "3", ref="A3"),
        Record("Max", "2", "Bo", ref="A2", details={"BREED": "Boxer"}),
        Record("Rex", "1", "Cy", ref="A1", details={"Breed": "Pug"}),
        Record("Ty", "4", ref="A4"),
    ]


def test_a_table_sent_again_undoes_no_merge_and_no_renaming(office, send):
    table = "id,name,owner,notes\nA1,Bela,Ann,shy\nA2,Rex,Bo,limps\n"
    send(table)
    office.gallery.edit(office.gallery.find("A1").id, name="Bella")
    merged = office.gallery.merge(*(office.gallery.find(ref).id for ref in ("A1", "A2")))
    assert send(table).problems == ()
    assert office.gallery.dogs() == [merged]


def test_rows_with_only_a_name_are_neither_doubled_nor_mixed(office, send):
    table = "name,owner\nUnknown,\nUnknown,\nMax,Ann\n"
    assert (send(table).dogs_added, send(table).dogs_added) == (3, 0)
    [problem] = send("name,owner\nMax,Bo\n").problems
    assert (problem.code, office.gallery.find("Max").owner) == ("namesake", "Ann")


def test_a_corrected_owner_reaches_a_dog_known_by_its_photo(registry, write_nose):
    write_nose(Path("a.jpg"), 1)
    for owner in ("Ann", "Anne"):
        Path("table.csv").write_text(f"name,Mugshot,owner\nRex,a.jpg,{owner}\n")
        registry.enroll_from("table.csv", cropped=True)
    assert [(dog.owner, dog.photos) for dog in registry.gallery.dogs()] == [("Anne", 1)]


def test_cats_get_records_and_other_animals_are_listed(office, send):
    [problem] = send("name,Animal Type\nTom,Feline\nRex,DOG\nBugs,Rabbit\n").problems
    assert problem.startswith("Bugs (row 4): the species is one of dog, cat")
    assert [(pet.name, pet.species) for pet in office.gallery.pets()] == [
        ("Rex", "dog"),
        ("Tom", "cat"),
    ]


def test_a_photo_outside_the_given_folder_is_never_opened(office, write_nose):
    write_nose(Path("private.jpg"), 1)
    Path("upload").mkdir()
    Path("upload/table.csv").write_text("id,photo\nA1,../private.jpg\n")
    done = office.enroll_from("upload/table.csv", within="upload")
    assert (done.photos_added, [problem.code for problem in done.problems]) == (
        0,
        ["unusable_photo"],
    )


def test_a_date_that_reads_two_ways_is_kept_as_written_and_said_to_be(office, send):
    done = send("name,status,status date\nAce,Lost.,4 Mar 2026\nBo,,04/03/2026\n```\n")
    assert records(office) == [
        Record("Ace", status="lost", status_date="2026-03-04"),
        Record("Bo", details={"status date": "04/03/2026"}),
    ]
    assert [(each.code, each.fields["row"]) for each in done.warnings] == [("kept_as_detail", 3)]


def test_a_folder_with_a_placeholder_name_joins_no_two_dogs(registry, write_nose):
    for dog in range(2):
        write_nose(Path(f"dogs/Unknown/{dog}.jpg"), dog)
    assert [registry.enroll_from("dogs", cropped=True).dogs_added for _ in range(2)] == [2, 0]


def test_a_table_lists_photos_that_disagree_and_is_not_stopped(registry, write_nose, monkeypatch):
    monkeypatch.setattr(doubts, "odd_ones_out", lambda _, captures: [captures[1].photo])
    for dog in range(2):
        write_nose(Path(f"dogs/Rex/{dog}.jpg"), dog)
    done = registry.enroll_from("dogs", cropped=True)
    assert (done.photos_added, [each.code for each in done.warnings]) == (2, ["different_dogs"])
