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
    assert "no dog" in refused("gallery show Rex")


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
    monkeypatch.setattr("petid.cli.gallery.can_ask", lambda: True)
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
