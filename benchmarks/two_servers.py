"""Two servers on one PostgreSQL take mixed requests; one is killed, and the database crashes.

Each client knows what its own pets must hold, so a lost, doubled or misdelivered answer shows.
"""

import random
import time
from collections import Counter
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import httpx
import typer

from benchmarks.postgres import scratch_postgres
from benchmarks.serving import Server, client
from petid import Registry, draw_nose
from petid.media.decode import encode_jpeg

_MIX = {
    "enrol": 27,
    "edit": 22,
    "read": 22,
    "search": 15,
    "erase": 7,
    "match": 3,
    "claim": 2,
    "photo": 2,
}


class Client:
    def __init__(self, number: int, token: str, servers: list[Server], deadline: float) -> None:
        self.number, self.tally = number, Counter[str]()
        self.notes: dict[str, list[str]] = {}  # by pet: all that it has held, in order
        self.cases: list[str] = []
        self.photos, self.done = 1, 0
        self._web, self._servers, self._deadline = client(token), servers, deadline
        self._chance = random.Random(number)
        self.dog = self._consenting("/pets", {"name": f"dog {number}"}, self._nose("first", 0))[
            "id"
        ]

    def _send(self, method: str, path: str, key: str = "", **more: Any) -> httpx.Response:
        """To either server, again and again, until one answers."""
        self.was_resent = False
        while time.monotonic() < self._deadline:
            url = f"{self._chance.choice(self._servers).url}/v1{path}"
            with suppress(httpx.TransportError):
                answer = self._web.request(method, url, headers={"Idempotency-Key": key}, **more)
                if answer.status_code != 503:
                    assert answer.status_code < 500, answer.text
                    return answer
                self.tally["answered 503"] += 1
            self.tally["sent again after a failure"] += 1
            self.was_resent = True
            time.sleep(0.2)
        raise TimeoutError("the trial ran out of time")

    def _post(self, path: str, key: str, **more: Any) -> httpx.Response:
        answer = self._send("POST", path, key, **more)
        if answer.is_success and self._chance.random() < 0.2:  # as if the answer had been lost
            self.tally["sent again on purpose"] += 1
            assert self._send("POST", path, key, **more).json() == answer.json()
        return answer

    def _nose(self, name: str, view: int) -> dict[str, Any]:
        return {"photos": (name, encode_jpeg(draw_nose(self.number + 1, view)))}

    def _consenting(self, path: str, data: dict[str, str], files: dict[str, Any]) -> dict[str, Any]:
        key = files["photos"][0]
        while (answer := self._post(path, key, data=data, files=files)).status_code == 409:
            data = data | {"consent": answer.json()["consent"]}
        return answer.raise_for_status().json()

    def run(self, requests: int) -> None:
        for self.done in range(1, requests + 1):
            [kind] = self._chance.choices(list(_MIX), list(_MIX.values()))
            kind = kind if self.notes else "enrol"
            pet = self._chance.choice(list(self.notes) or [""])
            getattr(self, kind)(pet, f"c{self.number}-{self.done}.")
            self.tally[kind] += 1

    def enrol(self, _: str, mark: str) -> None:
        made = self._post("/pets", mark, data={"name": mark, "notes": mark}).json()
        assert made["name"] == mark, made
        self.notes[made["id"]] = [mark]

    def edit(self, pet: str, mark: str) -> None:
        edited = self._send("PATCH", f"/pets/{pet}", json={"notes": mark}).json()
        assert (edited["id"], edited["notes"]) == (pet, mark), edited
        self.notes[pet].append(mark)

    def read(self, pet: str, _: str) -> None:
        found = self._send("GET", f"/pets/{pet}").json()
        assert (found["id"], found["notes"]) == (pet, self.notes[pet][-1]), found

    def search(self, pet: str, _: str) -> None:
        found = self._send("GET", "/pets", params={"search": self.notes[pet][-1]}).json()
        assert [each["id"] for each in found["items"]] == [pet], found

    def erase(self, pet: str, _: str) -> None:
        status = self._send("DELETE", f"/pets/{pet}").status_code
        assert status == 204 or (status == 404 and self.was_resent), status
        del self.notes[pet]

    def match(self, _: str, mark: str) -> None:
        found = self._send("POST", "/match", files=self._nose(mark, self.done)).json()
        assert (found["photo"], found["candidates"][0]["pet_id"]) == (mark, self.dog), found

    def claim(self, _: str, mark: str) -> None:
        data, files = {"pet": self.dog, "case": mark}, self._nose(mark, self.done)
        [check] = self._post("/claims", mark, data=data, files=files).json()
        assert (check["photo"], check["case"], check["pet_id"]) == (mark, mark, self.dog), check
        self.cases.append(mark)

    def photo(self, _: str, mark: str) -> None:
        added = self._consenting(f"/pets/{self.dog}/photos", {}, self._nose(mark, self.done))
        self.photos += 1
        assert (added["id"], added["photos"]) == (self.dog, self.photos), added


def _everything(web: httpx.Client, path: str) -> list[dict[str, Any]]:
    found, offset = [], 0
    while offset is not None:
        page = web.get(path, params={"offset": offset}).json()
        found, offset = found + page["items"], page["next"]
    return found


def _check_the_end(clients: list[Client], webs: list[httpx.Client], registry: Registry) -> None:
    def view(web: httpx.Client) -> list[Any]:
        noses = [{"photos": ("n", encode_jpeg(draw_nose(c.number + 1, 9999)))} for c in clients]
        matches = [web.post("/v1/match", files=nose).raise_for_status().json() for nose in noses]
        return [_everything(web, "/v1/pets"), _everything(web, "/v1/claims"), matches]

    first, second = map(view, webs)
    assert first == second, "the servers disagree"
    expected = {pet: (notes[-1], 0) for c in clients for pet, notes in c.notes.items()}
    expected |= {c.dog: ("", c.photos) for c in clients}
    assert {pet["id"]: (pet["notes"], pet["photos"]) for pet in first[0]} == expected
    assert sorted(check["case"] for check in first[1]) == sorted(
        e for c in clients for e in c.cases
    )
    for each in clients:
        for pet, notes in each.notes.items():
            actors = [event.actor for event in registry.gallery.history(pet)]
            assert actors == [f"client {each.number}"] * len(notes), pet
    print(
        f"Both servers hold the {len(expected)} pets and {len(first[1])} checks that they should."
    )


def main(requests: int = 2000, clients: int = 8, minutes: float = 15) -> None:
    deadline = time.monotonic() + 60 * minutes
    with scratch_postgres() as database, Registry(database.url) as registry:
        names = [registry.accounts.add(f"client {n}", "admin").name for n in range(clients)]
        tokens = list(map(registry.accounts.new_token, names))
        with (
            Server(database.url) as first,
            Server(database.url) as second,
            ThreadPoolExecutor(clients) as pool,
        ):
            crowd = [Client(n, tokens[n], [first, second], deadline) for n in range(clients)]
            runs: list[Future[None]] = [
                pool.submit(each.run, requests // clients) for each in crowd
            ]

            def reach(share: float, event: str) -> None:
                while (done := sum(each.done for each in crowd)) < share * requests:
                    if all(run.done() for run in runs):
                        break
                    time.sleep(0.05)
                print(f"{event} at request {done}", flush=True)

            reach(0.25, "Killing a server")
            first.kill()
            first.start()
            reach(0.65, "Crashing the database")
            database.crash()
            time.sleep(1)
            database.start()
            for run in runs:
                run.result()
            print(dict(sum((each.tally for each in crowd), Counter[str]())))
            _check_the_end(
                crowd, [client(tokens[0], each.url) for each in (first, second)], registry
            )


if __name__ == "__main__":
    typer.run(main)
