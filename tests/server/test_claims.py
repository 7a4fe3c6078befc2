import csv
import io
import random
import shutil
from pathlib import Path

from typer.testing import CliRunner

from petid import Registry
from petid.cli import app

FINDING = ("verdict", "score", "reused", "reason")


def test_100_claims_give_the_same_rows_from_the_command_python_and_http(service, files):
    for dog in range(1, 5):
        service.staff.post(
            "/v1/pets", data={"name": "Rex", "ref": f"P{dog}"}, files=files((dog, 0))
        )
    photos = dict(file for _, file in files(*((d, v) for d in range(1, 6) for v in range(3))))
    photos |= {f"broken-{number}.jpg": b"no photo" * number for number in range(5)}
    for name, content in photos.items():
        Path(name).write_bytes(content)
    chance = random.Random(0)
    claims = [
        (chance.choice(list(photos)), f"P{chance.randint(1, 4)}", f"C{chance.randrange(70)}")
        for _ in range(100)
    ]
    Path("claims.csv").write_text("\n".join(map(",".join, [("photo", "ref", "claim"), *claims])))
    service.registry.model.save(Path("model"))
    for copy in ("command.db", "python.db"):
        shutil.copy(service.site.gallery, copy)

    def row(found):
        return tuple("" if found[key] is None else str(found[key]) for key in FINDING)

    line = "claim --from claims.csv -o - --gallery command.db --model model"
    table = CliRunner().invoke(app, line, catch_exceptions=False).stdout
    by_command = list(map(row, csv.DictReader(io.StringIO(table))))
    with Registry("python.db", model="model") as registry:
        checks = [registry.claim(*claim)[0] for claim in claims]
    by_python = [row({key: getattr(check, key) for key in FINDING}) for check in checks]
    by_http = [
        row(*service.staff.post(
            "/v1/claims", data={"ref": ref, "case": case}, files={"photos": (name, photos[name])}
        ).json())
        for name, ref, case in claims
    ]  # fmt: skip
    assert by_command == by_python == by_http
    assert {"same", "different", "error"} <= {each[0] for each in by_http}
    assert 0 < sum(bool(each[2]) for each in by_http) < 100


def test_a_check_is_made_once_then_listed_reported_and_erased(service, files):
    service.staff.post("/v1/pets", data={"name": "Bella"}, files=files((1, 0)))
    sent = {"data": {"pet": "Bella", "case": "<C1>"}, "files": files((1, 1), (2, 0))}
    first, again = (
        service.staff.post("/v1/claims", headers={"Idempotency-Key": "c"}, **sent).json()
        for _ in "12"
    )
    assert first == again == service.staff.get("/v1/claims?pet=Bella").json()["items"]
    here = f"/v1/claims/{first[0]['check_id']}"
    report = service.staff.get(f"{here}/report").text
    model = service.registry.model.card.fingerprint
    assert all(text in report for text in ("&lt;C1&gt;", "the staff", model, first[1]["sha256"]))
    assert service.admin.delete(here).status_code == 204
    assert service.staff.get(here).status_code == 404
