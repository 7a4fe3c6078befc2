import json
from pathlib import Path

from tests.cli.test_help import LEAVES


def test_every_command_that_writes_csv_writes_json():
    flags = {name: {flag for p in each.params for flag in p.opts} for name, each in LEAVES.items()}
    tables = [name for name in flags if "--csv" in flags[name]]
    assert len(tables) > 15 and all("--json" in flags[name] for name in tables)


def test_objects_say_pet_and_keep_their_types(petid, refused):
    def objects(line):
        return [json.loads(each) for each in petid(f"{line} --json").stdout.splitlines()]

    [pet] = objects("enroll Zoë --ref 007 --species cat --detail dog=no")
    assert (pet["name"], pet["ref"], pet["photos"], pet["details"]) == (
        "Zoë",
        "007",
        0,
        {"dog": "no"},
    )
    assert objects("gallery list --species cat") == objects("gallery show 007") == [pet]
    assert objects("gallery list") == objects("gallery list --species cat -o cats.jsonl") == []
    assert json.loads(Path("cats.jsonl").read_text()) == pet
    assert objects("gallery remove 007 --yes") == [{"pets_removed": 1, "photos_removed": 0}]
    assert "one of them" in refused("gallery list --json --csv")
    assert "FILE.jsonl" in refused("gallery list --json -o list.xlsx")
