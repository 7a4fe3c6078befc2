"""Figures that one `match` run does not give: small galleries, pairs, photo quality, the audit.

A track is a folder with gallery/<dog>/, queries/ and truth.csv (photo,dog; no dog for a stranger).
"""

import csv
import random
import tempfile
from collections import Counter
from pathlib import Path

import cv2
import numpy as np
import typer

import petid
from petid.datasets.layouts import read_enrolments
from petid.evaluation.metrics import auc
from petid.media.decode import encode_jpeg, read_photo, resize
from petid.registry.capture import Capture
from petid.traits.nose.quality import assess

app = typer.Typer()
type Known = dict[str, list[Capture]]


def _share(hits: list[bool]) -> str:
    return f"{100 * np.mean(hits):.1f}% of {len(hits)}"


def _load(track: Path, registry: petid.Registry) -> tuple[Known, dict[str, Capture], list[Capture]]:
    with (track / "truth.csv").open() as file:
        truth = {row["photo"]: row["dog"] for row in csv.DictReader(file)}
    enrolled: Known = {}
    for capture in registry.capture(track / "gallery", cropped=True):
        enrolled.setdefault(Path(capture.photo).parent.name, []).append(capture)
    asked = [
        (truth[Path(c.photo).name], c) for c in registry.capture(track / "queries", cropped=True)
    ]
    return enrolled, {dog: c for dog, c in asked if dog}, [c for dog, c in asked if not dog]


@app.command()
def small(track: Path) -> None:
    """16 disjoint galleries each of 1, 5 and 50 dogs; then `verify` as a batch and pair by pair."""
    model, rng = petid.open_model("nose"), random.Random(0)
    with tempfile.TemporaryDirectory() as scratch:
        with petid.Registry(Path(scratch, "reader.db"), model=model) as reader:
            enrolled, queries, strangers = _load(track, reader)
        dogs = rng.sample(sorted(enrolled), len(enrolled))
        for size in (1, 5, 50):
            firsts, named, verdicts = [], [], []
            for number in range(16):
                members = dogs[number * size : (number + 1) * size]
                with petid.Registry(Path(scratch, f"{size}-{number}.db"), model=model) as registry:
                    for dog in members:
                        registry.enroll(dog, enrolled[dog], force=True)
                    for dog in filter(queries.__contains__, members):
                        [match] = registry.match(queries[dog])
                        firsts.append(match.candidates[0].dog.name == dog)
                        named.append(firsts[-1] and match.verdict == "match")
                    verdicts += [
                        match.verdict for match in registry.match(rng.sample(strangers, 60))
                    ]
            print(
                f"{size} dogs: rank-1 {_share(firsts)}; named right {_share(named)}; "
                f"strangers named {_share([v == 'match' for v in verdicts])}, unknown "
                f"{_share([v == 'unknown' for v in verdicts])}"
            )
    own = [(query, rng.choice(enrolled[dog])) for dog, query in queries.items()]
    other = [
        (query, rng.choice(enrolled[rng.choice([each for each in dogs if each != dog])]))
        for _ in range(2)
        for dog, query in queries.items()
    ]
    batch = petid.verify_pairs(own + other[: len(own)], model=model)
    scores = np.array([comparison.score for comparison in batch])
    print(f"batch, different dogs: {dict(Counter(c.verdict for c in batch[len(own) :]))}")
    print(f"verify as a batch: AUC {auc(*np.split(scores, 2)):.4f}")
    for name, pairs in (("one dog", own), ("different dogs", other)):
        alone = Counter(petid.verify(*pair, model=model).verdict for pair in pairs)
        print(f"verify pair by pair, {name}: {dict(alone)}")


@app.command()
def quality(track: Path, gallery: Path, queries: int = 100) -> None:
    """Rank-1 as the queries are spoilt step by step. `gallery` has the track's dogs enrolled."""
    faults = {
        "width": ([224, 96, 64, 48, 32], lambda nose, px: resize(nose, px, px)),
        "sharpness": ([1, 2, 3], lambda nose, sigma: cv2.GaussianBlur(nose, (0, 0), sigma)),
        "brightness": ([0.4, 0.2, 0.1], lambda nose, gain: cv2.convertScaleAbs(nose, alpha=gain)),
        "glare": ([2, 3, 5], lambda nose, gain: cv2.convertScaleAbs(nose, alpha=gain)),
    }
    with (track / "truth.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["dog"]][:queries]
    noses = [resize(read_photo(track / "queries" / row["photo"]), 224, 224) for row in rows]
    with petid.Registry(gallery, create=False) as registry:
        for measure, (steps, spoil) in faults.items():
            for step in steps:
                photos = [encode_jpeg(spoil(nose, step)) for nose in noses]
                names = [m.candidates[0].dog.name for m in registry.match(photos, cropped=True)]
                level = np.median([getattr(assess(read_photo(photo)), measure) for photo in photos])
                hits = [name == row["dog"] for name, row in zip(names, rows, strict=True)]
                print(f"{measure} {level:.2f}: rank-1 {_share(hits)}", flush=True)


@app.command()
def plant(noses: Path, out: Path) -> None:
    """Write a table for `enroll --from`, with 100 dogs split in two and 100 photos reused."""
    entries, rng = read_enrolments(noses), random.Random(0)
    distinct = {e.name: list({p.read_bytes(): p for p in e.photos}.values()) for e in entries}
    split = set(rng.sample([name for name, photos in distinct.items() if len(photos) > 1], 100))
    rows = [
        (f"{name}-split" if name in split and place >= len(photos) / 2 else name, photo.resolve())
        for name, photos in distinct.items()
        for place, photo in enumerate(photos)
    ]
    out.mkdir(parents=True)
    for number, (_, photo) in enumerate(rng.sample(rows, 100)):
        pixels = read_photo(photo)
        side = max(80, int(len(pixels) * rng.uniform(0.5, 1.3)))
        copy = out.resolve() / f"copy-{number}.jpg"
        mirrored = resize(pixels, side, side)[:, :: rng.choice([1, -1])]
        copy.write_bytes(encode_jpeg(np.ascontiguousarray(mirrored), rng.randint(60, 92)))
        rows.append((f"copy-{number}", copy))
    with (out / "dogs.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("dog", "photo"), *rows])


@app.command()
def audit(gallery: Path) -> None:
    """Count what the audit finds in a gallery enrolled from `plant`'s table."""
    with petid.Registry(gallery, create=False) as registry:
        findings = registry.audit()
    kinds: dict[str, set[object]] = {}
    for finding in findings:
        first, second = sorted(dog.name for dog in finding.dogs)
        if second.startswith("copy-"):
            kinds.setdefault(f"planted copies, as {finding.kind}", set()).add(second)
        else:
            planted = "split dogs" if second == f"{first}-split" else "others"
            kinds.setdefault(f"{planted}, as {finding.kind}", set()).add(finding.photos)
    for kind, found in sorted(kinds.items()):
        print(f"{kind}: {len(found)}")


if __name__ == "__main__":
    app()
