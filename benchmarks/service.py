"""What HTTP adds to a match, and a match on PostgreSQL beside SQLite. The cases take turns."""

import statistics
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from itertools import batched
from pathlib import Path
from typing import Annotated

import numpy as np
import psutil
import typer
from sqlalchemy import func, select

from benchmarks.galleries import fill
from benchmarks.postgres import scratch_postgres
from benchmarks.serving import Server, client
from benchmarks.timing import once, report
from petid import Registry, draw_nose
from petid.media.decode import encode_jpeg
from petid.store import rows, schema, writes
from petid.store.gallery import Gallery


def pad(place: str, dogs: int) -> None:
    """Add dogs with only what a search scans. Their vectors are too short to make a shortlist."""
    with Gallery(place) as gallery, gallery.transaction():
        database, rng = gallery.database, np.random.default_rng(0)
        *_, signature, vector = gallery.derived.members()[0]
        first = gallery.derived.newest_photo_id() + 1
        blank = dict.fromkeys(("source", "added", "taken"), "") | dict.fromkeys(
            ("x0", "y0", "x1", "y1"), 1
        )
        for ids in batched(range(first, first + dogs), 5000, strict=False):
            pets = writes.add_pets(database, [{"name": f"Padding {each}"} for each in ids])
            photos = [
                blank
                | {
                    "id": at,
                    "pet_id": pet,
                    "origin": pet,
                    "sha256": f"p{at}",
                    "signature": rng.bytes(len(signature)),
                }
                for at, pet in zip(ids, pets, strict=True)
            ]
            database.run_each(schema.photos.insert(), photos)
            short = rng.normal(0, 1e-3, (len(ids), len(vector or b"") // 2)).astype(np.float16)
            vectors = [
                {"photo_id": at, "trait": schema.NOSE, "vector": bytes(row)}
                for at, row in zip(ids, short, strict=True)
            ]
            database.run_each(schema.vectors.insert(), vectors)
        database.run(schema.revision.update(), last_photo_id=first + dogs)
        rows.count_rewrite(database)


def side_by_side(cases: dict[str, Callable[[], object]], repeats: int) -> None:
    times = [[once(work) for work in cases.values()] for _ in range(repeats + 2)][2:]
    medians = list(map(statistics.median, zip(*times, strict=True)))
    for case, median in zip(cases, medians, strict=True):
        report(case, f"{1000 * median:.0f} ms, {median / medians[0]:.2f}×")


def main(
    dogs: int = 100_000,
    whole: Annotated[int, typer.Option(min=501, help="Those with all of their features.")] = 600,
    repeats: int = 15,
) -> None:
    photo = encode_jpeg(draw_nose(1, 1))

    def match(registry: Registry, query: object = photo) -> object:
        return next(registry.match(query))

    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        places = {
            "SQLite": str(Path(folder, "gallery.db")),
            "PostgreSQL": stack.enter_context(scratch_postgres()).url,
        }
        for place in places.values():
            fill(place, whole)
        with Registry(places["SQLite"]) as registry, Server(places["SQLite"]) as server:
            registry.accounts.add("timer", "viewer")
            web = client(registry.accounts.new_token("timer"), server.url)
            over_http = lambda: web.post("/v1/match", files={"photos": photo}).raise_for_status()  # noqa: E731
            side_by_side(
                {f"match, {whole} dogs, Python": partial(match, registry), "over HTTP": over_http},
                repeats,
            )
            report(
                "the server's memory",
                f"{psutil.Process(server.process.pid).memory_info().rss / 1e6:.0f} MB",
            )
            derived = func.length(schema.features.c.features) + func.length(
                schema.features.c.ridges
            )
            report(
                "features of a photo",
                f"{registry.gallery.database.value(select(func.avg(derived))) / 1e3:.0f} kB",
            )
            model, [capture] = registry.model, registry.capture(photo)
        registries = {}
        for name, place in places.items():
            registry = registries[name] = stack.enter_context(Registry(place, model=model))
            side_by_side(
                {f"search alone, {whole} dogs, {name}": partial(match, registry, capture)}, repeats
            )
            pad(place, dogs - whole)
            before = psutil.Process().memory_info().rss
            seconds = once(partial(match, registry, capture))
            grown = (psutil.Process().memory_info().rss - before) / 1e6
            report(
                f"loading the index, {dogs} dogs, {name}", f"{seconds:.1f} s, {grown:.0f} MB more"
            )
        for what, query in (("match", photo), ("search alone", capture)):
            cases = {
                f"{what}, {dogs} dogs, {name}": partial(match, each, query)
                for name, each in registries.items()
            }
            side_by_side(cases, repeats)


if __name__ == "__main__":
    typer.run(main)
