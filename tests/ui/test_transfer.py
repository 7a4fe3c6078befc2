"""Many records at once."""

import zipfile

import pytest
from playwright.sync_api import expect

from petid.errors import InputError
from petid.store.records import Record
from petid.ui import unpacking


def zipped(path, entries):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    return path


def test_a_zip_is_previewed_then_enrolled(app, visitor, nose, enrol, tmp_path):
    enrol(Record("Rex", ref="A2"))
    table = "Animal ID,Name,Photo 1,Breed\nA1,Bella,b.jpg,Pug\nA2,Rex,,Boxer\n"
    entries = {"intake/dogs.csv": table, "intake/b.jpg": nose(1).read_bytes()}
    visitor.visit("enrol/many")
    visitor.add_files(zipped(tmp_path / "intake.zip", entries))
    visitor.sees("1 new record, 1 to update")
    expect(visitor.page.get_by_role("row").filter(has_text="Rex")).to_contain_text("Boxer")
    assert app.gallery.count() == 1
    visitor.click("Save 2 records")
    visitor.sees("Enrolled 1 new record")
    found = [(pet.ref, pet.photos, pet.details["Breed"]) for pet in app.gallery.pets()]
    assert found == [("A1", 1, "Pug"), ("A2", 0, "Boxer")]


def test_an_uploaded_table_reaches_only_the_photos_sent_with_it(app, visitor, nose, tmp_path):
    table = tmp_path / "dogs.csv"
    table.write_text(f"name,photo\nBella,{nose(1).name}\nRex,{nose(2)}\n")
    visitor.visit("enrol/many")
    visitor.add_files(table, nose(1))
    visitor.click("Save")
    visitor.sees("added 1 photo.")
    assert [pet.name for pet in app.gallery.pets() if pet.photos] == ["Bella"]


def test_a_refusal_names_the_file_as_the_visitor_knows_it(visitor, tmp_path):
    (table := tmp_path / "dogs.csv").write_text("name,microchip\nPip,9.85112E+14\n")
    for address, button in (("enrol/many", "Preview"), ("transfer", "Import")):
        visitor.visit(address)
        visitor.add_files(table)
        visitor.page.get_by_role("button", name=button, exact=True).click()
        expect(visitor.page.get_by_role("alert")).to_contain_text("dogs.csv")
        expect(visitor.page.get_by_role("alert")).not_to_contain_text("petid-")


def test_export_and_import(app, visitor, enrol):
    rex = enrol(Record("Rex", owner="555 0100"), 2, [0])
    visitor.visit("transfer")
    assert "555 0100" in visitor.download("CSV table").path().read_text()
    archive = visitor.download("Everything, as a zip").path()
    app.gallery.remove(rex.id)
    visitor.add_files(archive)
    visitor.page.get_by_role("button", name="Import", exact=True).click()
    visitor.sees("Erased here, and not brought back")
    assert app.gallery.count() == 0
    visitor.click("Bring them back")
    visitor.sees("Imported 1 record and 1 photo")
    assert app.gallery.pet(rex.id).record == rex.record


@pytest.mark.parametrize(
    ("names", "source"),
    [
        (["Bella/1.jpg"], "."),
        (["dogs/Bella/1.jpg", "dogs/Rex/1.jpg", "__MACOSX/dogs/._Bella", ".DS_Store"], "dogs"),
        (["week/list.xlsx", "week/~$list.xlsx", "week/photos/1.jpg"], "week/list.xlsx"),
        (["../../list.csv"], "list.csv"),
    ],
)
def test_what_a_zip_is_enrolled_from(tmp_path, names, source):
    upload = zipped(tmp_path / "a.zip", dict.fromkeys(names, "x"))
    with unpacking.unpacked([upload], tmp_path) as (found, folder):
        assert found == folder / source
    assert list(tmp_path.iterdir()) == [upload]


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        ({"a.csv": "", "b.csv": ""}, "several tables"),
        ({"1.jpg": ""}, "neither a table"),
        ({"a.csv": "x" * 101}, "send it in parts"),
        (None, "damaged"),
    ],
)
def test_a_zip_that_cannot_be_enrolled_names_the_cause(tmp_path, monkeypatch, entries, cause):
    monkeypatch.setattr(unpacking, "_MOST_BYTES", 100)
    upload = tmp_path / "a.zip"
    zipped(upload, entries) if entries else upload.write_text("not a zip")
    with pytest.raises(InputError, match=cause), unpacking.unpacked([upload], tmp_path):
        pass
