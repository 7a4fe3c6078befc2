import json
from pathlib import Path


def test_a_table_keeps_its_columns_and_each_row_gets_a_finding(petid, refused, table, gallery):
    Path("claims.csv").write_text(
        "Claim No;dog;photo;Policy Number;reason\n"
        "007;=x;new\\1.jpg;Bella;limping\n"
        "008;;new/1.jpg;Max;\n"
        "009;;gone.jpg;Bella;\n"
        "010;;new/2.jpg;Nobody;\n"
        "011;;;Bella;\n"
        "012;;new/2.jpg;5.6E+14;\n"
    )
    petid("claim --from claims.csv --csv", code=1)
    rows = table("checks.csv")
    assert list(rows[0].items())[:6] == [
        *(("Claim No", "007"), ("dog", "'=x"), ("photo", "new\\1.jpg")),
        *(("Policy Number", "Bella"), ("reason (2)", "limping"), ("verdict", "same")),
    ]
    assert [row["verdict"] == "error" for row in rows] == [False] * 2 + [True] * 4
    assert rows[1]["reused"] == "1.jpg" and "another enrolled pet, Bella" in rows[1]["reason"]
    causes = ("Nobody", "photo is empty", "spreadsheet")
    assert all(cause in row["reason"] for cause, row in zip(causes, rows[3:], strict=True))

    [check] = map(
        json.loads, petid("claims list --pet Max --json --report r.html").stdout.splitlines()
    )
    report = Path("r.html").read_text()
    assert (check["case"], check["pet"]) == ("008", "Max")
    assert check["sha256"] in report and "Max" in report and "Bella" not in report
    assert "--yes" in refused("claims remove --case 007")
    petid("claims remove --case 007 --yes")
    assert [row["case"] for row in table(petid("claims list --csv"))] == ["008"]


def test_a_claim_needs_one_pet(refused, gallery):
    assert "--pet" in refused("claim new/1.jpg")
    assert "Nobody" in refused("claim new/1.jpg --pet Nobody")
    Path("claims.csv").write_text("photo,amount\nnew/1.jpg,3\n")
    assert "'ref'" in refused("claim --from claims.csv")
