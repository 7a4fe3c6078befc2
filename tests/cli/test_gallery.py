from pathlib import Path

import pytest


@pytest.fixture
def dogs(petid, table, gallery):
    def listed(options=""):
        return {row["dog"]: row["photos"] for row in table(petid(f"gallery list --csv {options}"))}

    return listed


def test_list_edit_and_show_keep_text_as_text(petid, refused, table, dogs):
    header = petid("gallery list --csv").stdout.splitlines()[0]
    assert header.startswith("dog,photos,dog_id,microchip,owner,notes,enrolled,ref,")
    petid("gallery edit bella --microchip 007 --name", "=[/b]:dog:", "--notes", "\x1b]0;x\x07")
    assert dogs("--search 007") == {"'=[/b]:dog:": "1"}
    shown = petid("gallery show", "=[/b]:dog:").stdout
    assert "=[/b]:dog:" in shown and "Bella.jpg" in shown and "edited" in shown
    assert "\x1b" not in shown and "\x07" not in shown
    assert table(petid("gallery show Max --csv"))[0]["file"] == "Max.jpg"
    assert "nothing to change" in refused("gallery edit Max")
    assert "no pet" in refused("gallery show Rex")


def test_merge_and_undo(petid, dogs):
    petid("gallery merge Bella Max")
    assert dogs() == {"Bella": "2", "Luna": "1"}
    petid("gallery unmerge Bella")
    assert dogs() == {"Bella": "1", "Luna": "1", "Max": "1"}


def test_remove(petid, refused, table, dogs):
    photo = table(petid("gallery show Max --csv"))[0]["photo_id"]
    assert "not Luna's" in refused("gallery remove Luna --photo", photo)
    petid("gallery remove -y --photo", photo)
    petid("gallery remove Bella --yes")
    assert dogs() == {"Luna": "1", "Max": "0"}
    assert table(petid("gallery show Max --csv"))[0]["photo_id"] == ""


def test_remove_asks_on_a_terminal(petid, dogs, monkeypatch):
    monkeypatch.setattr("petid.cli.messages.can_ask", lambda: True)
    petid("gallery remove Bella", input="\n", code=2)
    petid("gallery remove Max", input="y\n")
    petid("gallery remove Luna --yes")
    assert list(dogs()) == ["Bella"]


def test_audit(petid, table, gallery):
    petid("gallery remove Max -y")
    petid("gallery remove Luna -y")
    assert "0 findings" in petid("gallery audit").stderr
    petid("enroll Twin dogs/Bella --cropped --force")
    assert "Twin (" in petid("gallery audit").stdout
    rows = table(petid("gallery audit --csv --report audit.html --false-match-rate 0.001"))
    assert [row["finding"] for row in rows] == ["same dog", "same photo"]
    assert {rows[0]["dogA"], rows[0]["dogB"]} == {"Bella", "Twin"}
    assert "0.1% of" in Path("audit.html").read_text(encoding="utf-8")


def test_export_import_and_reindex(petid, refused, table, gallery, dogs):
    assert "a gallery" in refused("gallery export", gallery)
    petid("gallery export backup.zip")
    (summary,) = table(petid("gallery import backup.zip --gallery other.db --csv"))
    assert list(summary.items())[:3] == [
        ("dogs_added", "3"),
        ("photos_added", "3"),
        ("dogs_present", "0"),
    ]
    assert "3 photos" in petid("gallery reindex --gallery other.db --model bundled").stderr
    assert dogs("--gallery other.db") == dogs()


def test_a_script_erases_only_the_exact_name_and_only_with_yes(petid, refused, table):
    petid("enroll Max")
    petid("enroll max --new --owner Ann")
    assert "--yes" in refused("gallery remove Max")
    petid("gallery remove Max --yes")
    assert "did you mean max (" in refused("gallery remove Max --yes")
    assert [row["dog"] for row in table(petid("gallery list --csv"))] == ["max"]


def test_no_output_destroys_a_backup_or_a_table(petid, refused):
    petid("enroll Max")
    petid("gallery export backup.zip")
    petid("gallery list -o intake.csv")
    before = [Path(name).read_bytes() for name in ("backup.zip", "intake.csv")]
    assert "not a table" in refused("gallery list -o backup.zip")
    assert "not an archive" in refused("gallery export intake.csv")
    petid("gallery remove Max --yes")
    assert "has none of them" in refused("gallery export backup.zip")
    assert [Path(name).read_bytes() for name in ("backup.zip", "intake.csv")] == before
    for _ in range(2):
        petid("gallery list -o list.xlsx")


def test_every_field_can_be_set_and_a_photo_moved(petid, refused, table, dogs):
    line = "--ref A1 --status lost --status-date 2026-01-31 --status-place Leeds --detail Breed=Pug"
    [row] = table(petid(f"gallery edit Max --microchip 9 --csv {line}"))
    assert list(row.values())[7:] == ["A1", "dog", "lost", "2026-01-31", "Leeds", "Pug"]
    assert dogs("--status lost") == dogs("--search pug") == {"Max": "1"}
    assert "--force" in refused("gallery edit Luna --microchip 9")
    petid("gallery edit Luna --microchip 9 --force")
    assert "same microchip" in petid("gallery audit --csv --report audit.html").stdout
    petid("gallery move", table(petid("gallery show a1 --csv"))[0]["photo_id"], "Bella")
    petid("gallery edit Luna --species cat")
    assert dogs() == {"Bella": "2", "Max": "0"}
    assert table(petid("gallery list --species cat --csv"))[0]["cat"] == "Luna"


def test_import_says_what_it_did(petid):
    for name in ("Bella", "Max", "Rex"):
        petid("enroll", name)
    petid("gallery export first.zip")
    petid("gallery import first.zip --gallery branch.db")
    petid("gallery edit Bella --owner Ann --notes shy")
    petid("gallery edit Bella --owner Bo --gallery branch.db")
    petid("gallery remove Max -y")
    petid("gallery remove Rex -y --gallery branch.db")
    petid("gallery export later.zip")
    clash, removal, erased, total = petid(
        "gallery import later.zip --gallery branch.db"
    ).stderr.splitlines()[-4:]
    assert clash.endswith("owner: kept 'Bo'; the archive has 'Ann'.")
    assert "Max" in removal and "--apply-removals" in removal
    assert "Rex" in erased and "--restore-erased" in erased
    assert total.endswith("1 dog there already, 1 of them updated.")
