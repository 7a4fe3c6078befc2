"""Teach a frozen DINOv2 to tell the detector's true finds from its false ones.

The detector has seen only pets, so it takes a lens or a tennis ball for a nose. DINOv2 does not.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from petid.models.card import NetworkSpec
from petid.models.runtime import make_runner
from petid.nose.locate import SEARCHED_SIDE, NoseLocator
from petid.nose.windows import CHECKED_SIDE, Sighting, checker_view, render
from petid.parallel import map_each
from petid.photos.decode import Pixels, read_photo, shrink
from petid.photos.drawn import draw_nose
from petid.photos.layouts import BoxedPhoto
from petid.training.heads import fit_head
from petid.training.loop import History
from petid.training.run import Run

CHECKER = NetworkSpec("pooled", CHECKED_SIDE, "vit_small_patch14_dinov2.lvd142m")
CONTEXT = NetworkSpec("pooled", 128, "mobilenetv3_large_100.ra_in1k")
_MOST_PHOTOS = 1200
_CROP = 96  # px of a ready-made crop


def _as_crop(crop: Pixels) -> Pixels:
    side = len(crop)
    return checker_view(crop, Sighting(side / 2, side / 2, 1.05 * side, 1.05 * side, 1))


def _examples(
    photo: BoxedPhoto, proposer: NoseLocator, rng: np.random.Generator
) -> list[tuple[Pixels, bool]]:
    pixels = shrink(read_photo(photo.path), SEARCHED_SIDE)
    size = np.array(pixels.shape[1::-1])
    boxes = np.array(photo.boxes).reshape(-1, 2, 2) * size
    x, y = rng.uniform(0.25, 0.75, 2) * size
    side = size.min() * rng.uniform(0.1, 0.5)
    anywhere = Sighting(x, y, side, side, 0)
    examples = []
    for seen in [*proposer.sight([pixels])[0][:3], anywhere]:
        centre = np.array([seen.x, seen.y])
        inside = ((boxes[:, 0] <= centre) & (centre <= boxes[:, 1])).all(1)
        fits = np.abs(np.log((boxes[:, 1] - boxes[:, 0]).mean(1).clip(1) / seen.side)) < 0.5
        is_nose = bool((inside & fits).any())
        # Boxed photos often leave a second dog unboxed, so a sure find there is no false one.
        if not is_nose and (inside.any() or (photo.boxes and seen.confidence > 0.5)):
            continue
        if seen.side > 30 and rng.random() < (0.8 if seen is anywhere else 0.35):
            zoom = _CROP / seen.side * rng.uniform(0.9, 1.3)
            examples.append((_as_crop(render(pixels, seen.x, seen.y, zoom, _CROP, _CROP)), is_nose))
        else:
            examples.append((checker_view(pixels, seen), is_nose))
    return examples


def fit_checker(
    proposer: NoseLocator, photos: Sequence[BoxedPhoto], run: Run
) -> tuple[dict[str, NDArray], History]:
    runner = make_runner(CHECKER, {}, run.options.device)
    chosen = np.random.default_rng(run.options.seed).permutation(len(photos))[:_MOST_PHOTOS]

    def describe(number: int) -> list[tuple[NDArray, bool]]:
        rng = np.random.default_rng([run.options.seed, number])
        examples = _examples(photos[number], proposer, rng)
        if number % 30 == 0 or not examples:
            examples.append((_as_crop(draw_nose(number)), True))
        views, labels = zip(*examples, strict=True)
        return list(zip(runner(np.stack(views)), labels, strict=True))

    described = map_each(describe, chosen.tolist(), "Checking finds", run.options.progress)
    outputs, labels = zip(*(example for some in described for example in some), strict=True)
    features, truth = np.stack(outputs), np.array(labels, np.int64)
    kept = max(1, len(truth) * 9 // 10)
    return fit_head(
        "checker", (features[:kept], truth[:kept]), (features[kept:], truth[kept:]), run
    )
