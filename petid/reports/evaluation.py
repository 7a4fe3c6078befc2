"""The HTML report of an evaluation."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from petid.errors import PhotoError
from petid.evaluation.result import Evaluation
from petid.media.decode import Pixels, read_photo, resize
from petid.reports.figures import Table
from petid.reports.html import embed, embed_pixels, render
from petid.reports.plots import curves_png
from petid.reports.rows import figure_row

_PHOTO = 480  # px
_AUGMENTED_PHOTOS, _AUGMENTED_VIEWS, _AUGMENTED_SIDE = 4, 5, 224


def _readable(photos: Sequence[Path]) -> list[tuple[Path, Pixels]]:
    read = []
    for photo in photos:
        with suppress(PhotoError):  # the evaluation's notes name such photos
            read.append((photo, read_photo(photo, at_least=_PHOTO)))
    return read


def _augmented(evaluation: Evaluation) -> list[list[str]]:
    """A row for each of a few photos: the photo, then as training might see it."""
    task, photos, side = evaluation.model.card.task, evaluation.photos, _AUGMENTED_SIDE
    if task not in ("catdog", "nose") or not photos:
        return []
    from petid.training.augment import nose_views, pet_views  # albumentations imports torch

    views = (pet_views if task == "catdog" else nose_views)(side)
    views.set_random_seed(0)
    spread = photos[:: max(1, len(photos) // _AUGMENTED_PHOTOS)][:_AUGMENTED_PHOTOS]
    rows = []
    for _, pixels in _readable(spread):
        square = resize(pixels, side, side)
        changed = [views(image=square)["image"] for _ in range(_AUGMENTED_VIEWS)]
        rows.append([embed_pixels(view, side) for view in (square, *changed)])
    return rows


def evaluation_page(evaluation: Evaluation, comparison: Table | None = None) -> str:
    def pictures(photos: Sequence[Path]) -> list[tuple[str, str]]:
        return [(path.name, embed_pixels(pixels, _PHOTO)) for path, pixels in _readable(photos)]

    return render(
        "evaluation.html",
        comparison=comparison,
        card=evaluation.model.card,
        figures=[figure_row(name, figure) for name, figure in evaluation.measures.items()],
        curves=evaluation.curves and embed(curves_png(evaluation.curves), "png"),
        augmented=_augmented(evaluation),
        mistakes=[(mistake.caption, pictures(mistake.photos)) for mistake in evaluation.mistakes],
        notes=evaluation.notes,
    )
