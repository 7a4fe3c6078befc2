"""Figures that one `match` run does not give: small galleries, pairs, photos given together,
quality, copies and the audit.

A track is a folder with gallery/<dog>/, queries/ and truth.csv (photo,dog; no dog for a stranger).
"""

import csv
import random
import tempfile
from collections import Counter
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

import numpy as np
import typer
from PIL import Image, ImageDraw, ImageEnhance, ImageOps

import petid
from petid.datasets.layouts import read_enrolments
from petid.evaluation.metrics import auc
from petid.media.decode import encode_jpeg, read_photo, resize
from petid.media.find import find_photos
from petid.registry.capture import Capture

app = typer.Typer()
type Known = dict[str, list[Capture]]


def _share(hits: list[bool]) -> str:
    return f"{100 * np.mean(hits):.1f}% of {len(hits)}"


def _load(track: Path, registry: petid.Registry) -> tuple[Known, dict[str, Capture], list[Capture]]:
    """The usable photos: enrolled, asked about, and of strangers."""
    with (track / "truth.csv").open() as file:
        truth = {row["photo"]: row["dog"] for row in csv.DictReader(file)}
    enrolled: Known = {}
    for capture in registry.capture(track / "gallery"):
        if capture.nose_usable:
            enrolled.setdefault(Path(capture.photo).parent.name, []).append(capture)
    asked = [(truth[Path(c.photo).name], c) for c in registry.capture(track / "queries")]
    asked = [(dog, capture) for dog, capture in asked if capture.nose_usable]
    return (
        enrolled,
        {dog: c for dog, c in asked if dog in enrolled},
        [c for dog, c in asked if not dog],
    )


@app.command()
def small(track: Path) -> None:
    """16 disjoint galleries each of 1, 5 and 50 dogs; then `verify`."""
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
    batch = petid.verify_pairs(own + other, model=model)
    same, different = batch[: len(own)], batch[len(own) :]
    for name, pairs in (("one dog", same), ("different dogs", different)):
        print(f"verify, {name}: {dict(Counter(pair.verdict for pair in pairs))}")
    for figure in ("score", "prediction"):
        values = (
            np.array([getattr(pair, figure) for pair in pairs]) for pairs in (same, different)
        )
        print(f"AUC of the {figure}: {auc(*values):.4f}")


@app.command()
def together(track: Path, gallery: Path, dogs: int = 200) -> None:
    """Sets of photos with and without a stranger's. `gallery` has the track's dogs enrolled."""
    rng = random.Random(0)
    with petid.Registry(gallery, create=False) as registry:
        enrolled, queries, strangers = _load(track, registry)
        riding, added, true, mixed = [], [], [], []
        for dog in rng.sample(sorted(queries), dogs):
            own, stranger = [queries[dog], *enrolled[dog]], rng.choice(strangers)
            [alone] = registry.match(stranger)
            _, beside = registry.match([own[0], stranger], together=True)
            riding.append(bool(beside.dog and not alone.dog))
            added.append(bool(registry.doubts(stranger, dog_id=registry.gallery.find(dog).id)))
            for found, photos in ((true, own), (mixed, [*own[:-1], stranger])):
                found.append("different_dogs" in [each.code for each in registry.doubts(photos)])
    print(f"strangers named only beside an enrolled dog's photo: {_share(riding)}")
    print(f"strangers questioned when added to a record: {_share(added)}")
    print(f"enrolments questioned: true {_share(true)}; with a stranger {_share(mixed)}")


@app.command()
def quality(track: Path, gallery: Path) -> None:
    """How often the right dog comes first, and is named, by the query's quality score."""
    with petid.Registry(gallery, create=False) as registry:
        queries = _load(track, registry)[1]
        matches = dict(zip(queries, registry.match(list(queries.values())), strict=True))
    for low, high in pairwise((0, 0.25, 0.4, 0.55, 1.01)):
        band = {
            dog: match
            for dog, match in matches.items()
            if match.capture.quality and low <= match.capture.quality.score < high
        }
        firsts = [match.candidates[0].dog.name == dog for dog, match in band.items()]
        named = [bool(match.dog and match.dog.name == dog) for dog, match in band.items()]
        print(f"from {low}: rank-1 {_share(firsts)}; named right {_share(named)}")


def _on_a_page(photo: Image.Image, rng: random.Random) -> Image.Image:
    page = Image.new("RGB", (520, 760), rng.choice(["white", "#202024", "#f6edcf"]))
    page.paste(photo.resize((420, 420)), (50, 120))
    ImageDraw.Draw(page).text((60, 600), "Have you seen me?", "red", font_size=44)
    return page


_EDITS: dict[str, Callable[[Image.Image, random.Random], Image.Image]] = {
    "trimmed": lambda p, rng: ImageOps.crop(p, tuple(rng.randrange(p.width // 8) for _ in "ltrb")),
    "tilted": lambda p, rng: p.rotate(rng.uniform(3, 12), Image.Resampling.BICUBIC),
    "sideways": lambda p, rng: p.rotate(rng.choice([90, 180, 270])),
    "on a page": _on_a_page,
    "brightened": lambda p, rng: ImageEnhance.Brightness(p).enhance(rng.uniform(1.15, 1.5)),
    "mirrored": lambda p, rng: ImageOps.mirror(ImageOps.scale(p, rng.uniform(0.6, 1.3))),
}


@app.command()
def copies(track: Path, gallery: Path, each: int = 40) -> None:
    """Edit enrolled photos, save them as JPEG of quality 75 to 92, and see which are flagged."""
    rng, photos = random.Random(0), find_photos([track / "gallery"])
    with petid.Registry(gallery, create=False) as registry:
        for name, edit in _EDITS.items():
            edited = (edit(Image.fromarray(read_photo(p)), rng) for p in rng.sample(photos, each))
            saved = [encode_jpeg(np.array(photo), rng.randint(75, 92)) for photo in edited]
            print(f"{name}: {_share([m.copy_of is not None for m in registry.match(saved)])}")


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
