import http.client
import io
import json
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from typer.testing import CliRunner

from petid import Record, Registry
from petid.cli import app
from petid.errors import UnavailableError
from petid.server import admission
from petid.server.guard import MAX_API_BYTES


def test_a_pet_from_enrolment_to_erasure(service, files):
    fields = {"name": "Zoë", "ref": "007", "owner": "Ana", "details": '{"Breed": "Pug"}'}
    sent = [*files((1, 0)), ("photos", ("C:\\scans\\notes.txt", b"no photo"))]
    made = service.staff.post("/v1/pets", data=fields, files=sent)
    pet, here = made.json(), made.headers["location"]
    assert (made.status_code, pet["photos"], pet["details"]) == (201, 1, {"Breed": "Pug"})
    assert [each["photo"] for each in pet["left_out"]] == ["notes.txt"]
    assert service.staff.post(f"{here}/photos", files=files((1, 1))).json()["photos"] == 2
    edited = service.staff.patch(here, json={"status": "lost", "owner": ""}).json()
    assert (edited["status"], edited["owner"], edited["ref"]) == ("lost", "", "007")
    assert {event["actor"] for event in service.staff.get(f"{here}/history").json()} == {
        "the staff"
    }
    first = service.viewer.get(f"{here}/photos").json()[0]
    assert service.viewer.get(f"/v1/photos/{first['photo_id']}").content[:2] == b"\xff\xd8"
    assert zipfile.ZipFile(io.BytesIO(service.admin.get("/v1/export").content)).testzip() is None
    assert service.admin.delete(here).status_code == 204
    gone = service.staff.get(here)
    assert (gone.status_code, gone.json()["code"]) == (404, "no_pet")


def test_the_commands_give_the_same_objects(service, files, tmp_path):
    service.staff.post("/v1/pets", data={"name": "Bella"}, files=files((1, 0)))
    service.staff.post("/v1/pets", data={"name": "Max"}, files=files((2, 0)))
    for _, (name, content) in files((1, 0), (1, 2)):
        (tmp_path / name).write_bytes(content)
    service.registry.model.save(tmp_path / "model")

    def command(line):
        own = "--model model" if "verify" in line else f"--gallery {service.site.gallery}"
        said = CliRunner().invoke(app, f"{line} --json {own}", catch_exceptions=False).stdout
        return [json.loads(each) for each in said.splitlines()]

    match = service.viewer.post("/v1/match", files=files((1, 2))).json()
    assert (match["verdict"], match["pet"]) == ("match", "Bella")
    assert command("match 1-2.jpg --model model") == [match]
    pair = service.viewer.post("/v1/verify", files=files((1, 0), (1, 2))).json()
    assert command("verify 1-0.jpg 1-2.jpg") == [pair] and pair["verdict"] == "same"
    assert command("gallery list") == service.staff.get("/v1/pets").json()["items"]
    mixed = service.viewer.post("/v1/match", files=files((1, 2), (2, 2))).json()
    assert (mixed["verdict"], mixed["pet"], mixed["pet_id"]) == ("review", "", "")


def test_score_gives_an_object_for_each_file(service, real_photos):
    sent = [
        ("photos", ("a.png", (real_photos / "chelsea.png").read_bytes())),
        ("photos", ("b", b"b")),
    ]
    scores = service.viewer.post("/v1/score", files=sent).json()
    assert [(each["id"], each["verdict"]) for each in scores] == [("a", "cat"), ("b", "error")]


def test_doubts_stop_a_change_until_it_has_their_consent(service):
    chip = {"microchip": "056000000000017"}
    first = service.staff.post("/v1/pets", data={"name": "Bella", **chip}).json()
    doubt = service.staff.post("/v1/pets", data={"name": "Max", **chip})
    assert (doubt.status_code, doubt.json()["doubts"][0]["pet_id"]) == (409, first["id"])
    again = {"name": "Max", **chip, "consent": doubt.json()["consent"]}
    assert service.staff.post("/v1/pets", data=again).status_code == 201
    misspelt = service.staff.post("/v1/pets", data={"name": "Rex", "onwer": "Ana"})
    assert misspelt.status_code == 422 and "onwer" in misspelt.json()["detail"]


def test_pages_cover_the_list_once(service):
    for number in range(5):
        service.registry.enroll(Record(f"pet {number}", species=("dog", "cat")[number % 2]))
    names, offset = [], 0
    while offset is not None:
        page = service.viewer.get("/v1/pets", params={"limit": 2, "offset": offset}).json()
        names, offset = names + [each["name"] for each in page["items"]], page["next"]
    assert names == [f"pet {number}" for number in range(5)]
    assert service.viewer.get("/v1/pets?species=cat").json()["total"] == 2


def test_a_request_with_a_key_acts_once_however_often_it_is_sent(service, files):
    def post(name="Bella", who=service.staff, **more):
        return who.post("/v1/pets", data={"name": name}, headers={"Idempotency-Key": "k"}, **more)

    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda _: post(files=files((1, 0))), range(4)))
    assert {(each.status_code, each.text) for each in answers} == {(201, answers[0].text)}
    assert post("Max", files=files((1, 0))).json()["code"] == "key_reused"
    assert post(files=files((1, 1))).json()["code"] == "key_reused"
    assert post("Max", service.admin).status_code == 201
    assert [pet.name for pet in service.registry.gallery.pets()] == ["Bella", "Max"]


def test_a_change_whose_key_cannot_be_stored_is_not_made(service, monkeypatch):
    def fail():
        raise UnavailableError("the connection was lost")

    oldest = iter([str, str, fail])  # two look-ups, and then the storing
    monkeypatch.setattr("petid.store.idempotency._oldest", lambda: next(oldest)())
    answer = service.staff.post("/v1/pets", data={"name": "A"}, headers={"Idempotency-Key": "lost"})
    assert (answer.status_code, service.registry.gallery.count()) == (503, 0)


def test_too_much_is_refused_before_it_is_sent(service, files):
    connection = http.client.HTTPConnection("127.0.0.1", service.staff.base_url.port)
    length = {"Content-Length": str(MAX_API_BYTES + 1), "Content-Type": "multipart/form-data"}
    connection.request("POST", "/v1/match", headers=length)
    answer = connection.getresponse()
    assert answer.status == 413 and "64 MB" in json.load(answer)["detail"]
    connection.close()
    assert service.staff.post("/v1/match", files=files(*[(1, 0)] * 13)).status_code == 413


@pytest.fixture
def held(monkeypatch):
    """Each enrolment waits, once it has `begun`, to be let `go`."""
    begun, go, enroll = threading.Event(), threading.Event(), Registry.enroll

    def slow(*given, **options):
        begun.set()
        go.wait(30)
        return enroll(*given, **options)

    monkeypatch.setattr(Registry, "enroll", slow)
    return begun, go


def test_overload_is_answered_at_once(service, held, monkeypatch):
    monkeypatch.setitem(admission.AT_ONCE, "work", 1)
    with ThreadPoolExecutor() as pool:
        first = pool.submit(service.staff.post, "/v1/pets", data={"name": "A"})
        held[0].wait(30)
        second = service.staff.post("/v1/pets", data={"name": "B"})
        assert service.nobody.get("/v1/health").json()["status"] == "ok"
        held[1].set()
    assert (first.result().status_code, second.status_code) == (201, 503)
    assert second.headers["retry-after"]


def test_the_log_names_the_person_and_no_search_or_token(service):
    service.staff.get("/v1/pets?search=Ana+Silva")
    service.staff.get("/jobs/secret")
    service.staff.get("/v1/me")  # by whose answer the earlier lines are written
    log = "\n".join(service.log)
    assert '127.0.0.1 "the staff" GET /v1/pets 200' in log
    assert not any(each in log for each in ("Silva", "secret", "petid_"))
