"""A cat is lost, found and reunited from the command line."""

import json
from pathlib import Path


def test_lost_found_and_reunited(petid, refused, table, album):
    said = petid(
        "enroll Tom --status lost --status-date 2026-01-31 --status-place Leeds",
        album.photo("tabby"),
    )
    assert "a cat, with 1 photo" in said.stderr
    assert "No found pet resembles it" in said.stderr
    both = album.together("ginger", "tabby")
    searched = petid("match -o - --report found.html", both)
    [row] = table(searched)
    assert (row["verdict"], row["dog"], row["top1"]) == ("review", "", "Tom")
    assert (row["species"], row["basis"]) == ("cat", "looks")
    assert row["reason"].startswith("2 pets in view") and "--which N" in searched.stderr
    assert "by looks" in Path("found.html").read_text(encoding="utf-8")
    assert "--which N" in refused("enroll Stray", both)

    said = petid("enroll Stray --status found --status-place York --which 2", both).stderr
    assert "It looks like Tom" in said and "lost 2026-01-31, Leeds" in said
    [pair] = table(petid("gallery lost-and-found --csv"))
    wanted = {"lost": "Tom", "lost_date": "2026-01-31", "found": "Stray", "found_place": "York"}
    assert wanted.items() <= pair.items()
    assert "For the 2 cats, add --species cat" in petid("gallery list").stderr
    assert "For the 1 cat," in petid("gallery list --status lost").stderr
    assert "--species" not in petid("gallery list --search nobody").stderr
    [finding] = table(petid("gallery audit --species cat --csv"))
    assert {finding["catA"], finding["catB"]} == {"Tom", "Stray"}
    assert not [column for column in finding if "dog" in column]

    petid("gallery dismiss Tom Stray")
    assert table(petid("gallery lost-and-found --csv")) == []
    listed = json.loads(petid("gallery lost-and-found --dismissed --json").stdout)
    assert (listed["state"], listed["lost_id"]) == ("dismissed", pair["lost_id"])
    petid("gallery dismiss Tom Stray --undo")
    assert "Leeds" in petid("gallery lost-and-found Stray").stdout
    petid("gallery reunite Tom Stray")
    assert "0 pairs" in petid("gallery lost-and-found").stderr
    petid("gallery edit Tom --status lost")
    assert "It looks like Tom" in petid("gallery edit Stray --status found").stderr
    assert json.loads(petid("gallery export all.zip --json").stdout) == {"pets": 2}
    assert table(petid("gallery remove Tom -y --csv")) == [
        {"cats_removed": "1", "photos_removed": "1"}
    ]


def test_claim_and_verify_take_one_of_several_pets(petid, refused, table, album):
    tom, both = album.photo("tabby"), album.together("ginger", "tabby")
    petid("enroll Tom", tom)
    assert "--which N" in petid("claim --pet Tom", both).stderr
    other, own = (table(petid(f"claim --pet Tom -o - --which {n}", both))[0] for n in (1, 2))
    assert "looks like the pet" in own["reason"] and "looks like the pet" not in other["reason"]
    assert "pets in view" not in own["reason"] and own["photo"].endswith(both.name)
    assert "--from TABLE alone" in refused("claim --from claims.csv --which 1")
    assert "--which N" in petid("verify", tom, both).stderr
    assert "pets in view" not in petid("verify --which 2", tom, both).stdout
