"""Every route against every role, and against no account."""

import json
import pkgutil
import re
from importlib import import_module

import pytest
from gradio_client import Client, handle_file

from petid import Record
from petid.server import guessing
from petid.ui import camera, tabs
from petid.ui import files as file_routes

ROLES = ("nobody", "viewer", "staff", "admin")
LEAST = {
    "nobody": "GET /v1/health, GET /openapi.json",
    "viewer": """
        GET /v1/me, GET /v1/pets, GET /v1/pets/1, GET /v1/pets/1/photos, GET /v1/photos/1,
        POST /v1/match, POST /v1/verify, POST /v1/score,
        GET /, GET /compare, GET /species, GET /config, GET /ui/app.css, GET /gradio_api/info,
        POST /gradio_api/upload, POST /gradio_api/queue/join, POST /gradio_api/call/identify,
        POST /gradio_api/call/score,
        GET /gallery, GET /gallery/1, GET /photos/1, GET /photos/1/small, GET /uploads/1/1,
        POST /uploads/missing, POST /uploads/crops, GET /downloads/1/1, GET /jobs/1, GET /models,
        POST /camera/advice, GET /v1/lost-and-found, GET /lost-and-found, GET /photos/1/large,
        POST /identify/report, POST /compare/report, POST /species/table, GET /account""",
    "staff": """
        POST /v1/pets, PATCH /v1/pets/1, POST /v1/pets/1/photos, GET /v1/pets/1/history,
        GET /enrol, POST /enrol, GET /enrol/many, POST /enrol/many, POST /enrol/many/preview,
        POST /identify/confirm, POST /gallery/1, POST /gallery/1/photos, GET /gallery/1/merge,
        GET /gallery/1/merge/1, POST /gallery/1/merge/1, POST /gallery/1/unmerge,
        GET /gallery/1/photos/1/move, POST /gallery/1/photos/1/move,
        POST /v1/claims, GET /v1/claims, GET /v1/claims/1, GET /v1/claims/1/report,
        PUT /v1/lost-and-found/1/1/dismissal, DELETE /v1/lost-and-found/1/1/dismissal,
        POST /v1/lost-and-found/1/1/reunion, POST /lost-and-found/dismiss,
        POST /lost-and-found/reunite,
        GET /claim, POST /claim, POST /claim/many, POST /claim/report,
        GET /audit, POST /audit, POST /audit/dismiss, POST /audit/report""",
    "admin": """
        DELETE /v1/pets/1, DELETE /v1/photos/1, GET /v1/export, GET /v1/users, POST /v1/users,
        PATCH /v1/users/1, DELETE /v1/users/1, POST /v1/users/1/tokens, DELETE /v1/users/1/tokens,
        POST /gallery/1/delete, POST /gallery/1/photos/1/remove, POST /models,
        GET /transfer, POST /transfer/export, POST /transfer/import,
        POST /account/add, POST /account/edit, POST /account/remove, POST /account/token,
        POST /account/revoke, DELETE /v1/claims/1, POST /claim/export, POST /claim/erase""",
}
ROUTES = {route.strip(): role for role, routes in LEAST.items() for route in routes.split(",")}


def test_the_table_has_every_route(service):
    modules = [
        import_module(f"{tabs.__name__}.{m.name}") for m in pkgutil.iter_modules(tabs.__path__)
    ]
    pages = [route for module in (file_routes, camera, *modules) for route in module.router.routes]
    api = service.nobody.get("/openapi.json").json()["paths"]
    found = [f"{method} {route.path}" for route in pages for method in route.methods]
    found += [f"{method.upper()} {path}" for path in api for method in api[path]]
    assert len(found) > 60
    assert {re.sub(r"\{\w+\}", "1", route) for route in found} - set(ROUTES) == set()


@pytest.mark.parametrize("role", ROLES)
def test_each_role_gets_its_routes_and_no_others(service, role):
    def outcome(route):
        status = getattr(service, role).request(*route.split()).status_code
        return status if status in (401, 403, 405) or status >= 500 else "let in"

    refused = 401 if role == "nobody" else 403
    assert {route: outcome(route) for route in ROUTES} == {
        route: "let in" if ROLES.index(role) >= ROLES.index(least) else refused
        for route, least in ROUTES.items()
    }


def identify_tab(web, photo):
    """What the Identify tab shows, asked for as its page asks."""
    [path] = web.post("/gradio_api/upload", files={"files": photo}).json()
    question = {"turn": 1, "uploads": {"photos": ["/".join(path.split("/")[-2:])]}}
    asked = {"data": [], "fn_index": 0, "event_data": question, "session_hash": "tab"}
    assert web.post("/gradio_api/queue/join", json=asked).is_success
    return web.get("/gradio_api/queue/data?session_hash=tab").text


@pytest.mark.parametrize("role", ["viewer", "staff"])
def test_only_staff_learn_anything_of_an_owner(service, files, role):
    fields = {"owner": "hush 1", "notes": "hush 2", "details": json.dumps({"Phone": "hush 3"})}
    sent = {"name": "Bella", "ref": "P-77", **fields}
    pet = service.staff.post("/v1/pets", data=sent, files=files((1, 0))).json()["id"]
    service.staff.patch(f"/v1/pets/{pet}", json={"owner": "hush 4"})
    web = getattr(service, role)
    shown = [web.get(each).text for each in ("/v1/pets", f"/v1/pets/{pet}", f"/gallery/{pet}")]
    shown.append(identify_tab(web, files((1, 1))[0][1]))
    assert [("Bella" in text, "hush" in text) for text in shown] == [(True, role == "staff")] * 4
    for address in ("/v1/pets", "/gallery"):
        assert ("Bella" in web.get(f"{address}?search=hush").text) == (role == "staff")
        assert all("Bella" in web.get(f"{address}?search={q}").text for q in ("ell", "p-77", pet))


def test_the_documented_endpoints_take_a_token(service, files, write_nose, tmp_path):
    service.staff.post("/v1/pets", data={"name": "Bella"}, files=files((1, 0)))
    token = {"Authorization": service.viewer.headers["authorization"]}
    client = Client(service.site.url, headers=token, verbose=False, analytics_enabled=False)
    photo = handle_file(write_nose(tmp_path / "stray.jpg", 1, 1))
    assert client.predict(photo, api_name="/identify")["dog"] == "Bella"
    client.close()


def test_a_session_lasts_until_sign_out_or_a_new_password(service):
    new = {"name": "ana", "role": "staff", "password": "first password"}
    assert service.admin.post("/v1/users", json=new).status_code == 201
    web, rex = service.client(), service.registry.enroll(Record("Rex")).dog
    assert web.post("/login", data=new).status_code == 303
    web.post(f"/gallery/{rex.id}", data={"changes": '{"notes": {"value": "shy", "was": ""}}'})
    assert service.registry.gallery.history(rex.id)[-1].actor == "ana"
    service.admin.patch("/v1/users/ana", json={"password": "second password"})
    assert web.get("/gallery").status_code == web.post("/login", data=new).status_code == 401
    web.post("/login", data=new | {"password": "second password"})
    copy = service.client(Cookie=f"petid={web.cookies['petid']}")
    assert copy.get("/v1/me").json()["name"] == "ana"
    web.post("/logout")
    assert copy.get("/v1/me").status_code == 401
    token = service.admin.post("/v1/users/ana/tokens").json()["token"]
    program = service.client(Authorization=f"Bearer {token}")
    assert program.get("/v1/me").is_success
    service.admin.delete("/v1/users/ana/tokens")
    assert program.get("/v1/me").status_code == 401
    assert service.admin.delete("/v1/users/THE ADMIN").status_code == 422


def test_after_five_wrong_passwords_even_the_right_one_must_wait(service, monkeypatch):
    clock = [1e9]
    monkeypatch.setattr(guessing, "time", type("Clock", (), {"monotonic": lambda: clock[0]}))
    service.registry.accounts.add("bo", "viewer", "the right one")
    web = service.client()

    def sign_in(password):
        return web.post("/login", data={"name": "bo", "password": password})

    assert [sign_in("wrong").status_code for _ in range(6)] == [401] * 5 + [429]
    clock[0] += 2
    assert sign_in("wrong").status_code == 401
    assert sign_in("the right one").headers["retry-after"] == "4"
    clock[0] += 4
    assert sign_in("the right one").status_code == 303
