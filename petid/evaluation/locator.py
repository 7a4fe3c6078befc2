"""Measure a locator against nose boxes or nose points."""

from collections.abc import Sequence
from pathlib import Path

from petid.datasets.layouts import BoxedPhoto, read_boxes, read_nose_points
from petid.errors import InputError, PhotoError
from petid.evaluation.result import MOST_MISTAKES, Evaluation, Mistake, shares
from petid.media.decode import photo_size
from petid.models.catalog import ModelChoice, open_model
from petid.progress import Progress, silent
from petid.traits.nose.locate import Location, locate

Points = Sequence[tuple[float, float]]


def _holds_one(location: Location, points: Points) -> bool:
    if not location.noses:
        return False
    x0, y0, x1, y1 = location.noses[0].box
    return any(x0 <= x <= x1 and y0 <= y <= y1 for x, y in points)


def _judge(truth: dict[Path, Points], choice: ModelChoice, progress: Progress) -> Evaluation:
    model = open_model("locator", choice)
    located = dict(zip(truth, locate(list(truth), model, progress), strict=True))
    usable = {path: place for path, place in located.items() if not place.failed}
    if not usable:
        raise InputError("none of the labelled photos can be read")
    found = {path: _holds_one(place, truth[path]) for path, place in usable.items() if truth[path]}
    false = {path: bool(place.noses) for path, place in usable.items() if not truth[path]}
    mistakes = [
        Mistake("boxed elsewhere" if usable[path].noses else "no nose found", (path,))
        for path, hit in found.items()
        if not hit
    ] + [Mistake("a nose where there is none", (path,)) for path, hit in false.items() if hit]
    return Evaluation(
        model,
        shares(found=list(found.values()), false_noses=list(false.values())),
        mistakes=mistakes[:MOST_MISTAKES],
        notes=[f"{path}: {place.reason}" for path, place in located.items() if place.failed],
        photos=list(usable),
    )


def evaluate_boxes(
    photos: Sequence[BoxedPhoto], model: ModelChoice = None, progress: Progress = silent
) -> Evaluation:
    def centres(photo: BoxedPhoto) -> Points:
        try:
            width, height = photo_size(photo.path)
        except PhotoError:  # `locate` reports the cause
            return []
        return [((x0 + x1) * width / 2, (y0 + y1) * height / 2) for x0, y0, x1, y1 in photo.boxes]

    return _judge({photo.path: centres(photo) for photo in photos}, model, progress)


def evaluate_locator(
    data: Path, model: ModelChoice = None, progress: Progress = silent
) -> Evaluation:
    """`found` is the share of photos whose top box holds a labelled nose's centre."""
    data = Path(data)
    if any(data.glob("*_noses.txt")):
        return _judge({p.path: [p.point] for p in read_nose_points(data)}, model, progress)
    return evaluate_boxes(read_boxes(data), model, progress)
