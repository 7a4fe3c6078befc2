"""Build the default matcher from plain photos of dogs. It sees no labelled nose print."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from petid.datasets import drawn
from petid.errors import InputError
from petid.matching.adaptation import WithinClassWhitening
from petid.media.decode import Pixels, read_photo, resize, shrink
from petid.media.find import find_photos
from petid.models.card import Card, NetworkSpec
from petid.models.catalog import open_model
from petid.models.folder import Model, grouped
from petid.models.networks import network_weights
from petid.parallel import map_each
from petid.training import augment
from petid.training.batches import reseed
from petid.training.intake import readable
from petid.training.recipes.nose.ridges import RIDGES, fit_ridge_network
from petid.training.recipes.nose.upright import SURROUND, UPRIGHT, fit_upright_network
from petid.training.run import Run
from petid.traits.nose.describe import Describer
from petid.traits.nose.locate import SEARCHED_SIDE, NoseLocator
from petid.traits.nose.windows import render

_LAYERS = NetworkSpec(
    "layers", 224, "vit_small_patch14_dinov2.lvd142m", options={"blocks": [4, 5, 6, 7, 9, 11]}
)
_LEAST_NOSE = 32  # px
_PRIOR_NOSES, _PRIOR_VIEWS, _PRIOR_DIRECTIONS = 500, 3, 256

# Chosen on the Pet Biometric Challenge's training dogs; docs/matching.md explains each.
THRESHOLDS = {
    "crowd": 110.0,
    "stranger_mean": 0.297,
    "stranger_spread": 0.092,
    "ridge_chance": 0.07,
    "ridge_weight": 70.0,
    "origin": -2.5,
    "slope": 1.06,
    "unknown_alone": 0.4,
    "unknown_slope": 0.886,
    "unknown_most": 5.35,
    "unlike": 0.0,
}


def _noses(photos: Sequence[Path], run: Run) -> list[Pixels]:
    """Each sure nose with its surroundings, the widest first."""
    locator = NoseLocator.of(open_model("locator", device=run.options.device))

    def cut_out(path: Path) -> list[tuple[float, Pixels]]:
        picture = shrink(read_photo(path), SEARCHED_SIDE)
        return [
            (seen.side, render(picture, seen.x, seen.y, 160 / SURROUND / seen.side, 160, 160))
            for seen in locator.detect(picture)
            if seen.confidence > 0.5 and seen.side >= _LEAST_NOSE
        ]

    found = map_each(cut_out, photos, "Finding noses", run.options.progress)
    noses = [nose for some in found for nose in some]
    return [pixels for _, pixels in sorted(noses, key=lambda nose: -nose[0])]


def _close_ups(nose: Pixels, rng: np.random.Generator) -> list[Pixels]:
    """A real nose, too small to show ridges, given drawn ones and photographed again."""
    rim = round(len(nose) * (1 - 1 / SURROUND) / 2)
    colour = resize(nose[rim:-rim, rim:-rim], drawn.SIDE, drawn.SIDE).astype(np.float32) / 255
    skin = drawn.draw_skin(rng, int(rng.integers(2**31)))
    bare = np.clip(skin.dome * 3, 0, 1) * np.clip(colour.mean(2) * 8, 0, 1)
    ridges = drawn.draw_ridges(rng) * bare * float(rng.uniform(0.2, 1))
    skin = drawn.Skin(colour, skin.dome * 0.4, ridges, bare * 0.5)
    camera = augment.cameras(_LAYERS.size)
    reseed(camera, rng)
    views = []
    for _ in range(_PRIOR_VIEWS):
        lit = drawn.shine_on(skin, rng.normal((0, -0.3), 0.3), rng.uniform(0, 0.7))
        views.append(
            camera(image=drawn.photograph(lit, drawn.pose(skin, rng, _LAYERS.size)))["image"]
        )
    return views


def _prior(noses: Sequence[Pixels], model: Model, run: Run) -> dict[str, NDArray]:
    describer = Describer(model)

    def features(number: int) -> NDArray:
        rng = np.random.default_rng([run.options.seed, number])
        return describer.features(_close_ups(noses[number], rng))

    rows = np.vstack(list(map_each(features, range(len(noses)), "Prior", run.options.progress)))
    whitening = WithinClassWhitening.fit(
        rows, np.arange(len(rows)) // _PRIOR_VIEWS, _PRIOR_DIRECTIONS
    )
    return vars(replace(whitening, directions=whitening.directions.astype(np.float16)))


def build_default(data: Path, run: Run) -> Model:
    photos = readable(find_photos([data]), Path, run)
    noses = _noses(photos, run)
    if len(noses) < 4:
        raise InputError(
            f"{data} shows {len(noses)} dogs' noses; give photos of upright dogs' faces"
        )
    upright, turning = fit_upright_network(noses, run)
    ridges, finding = fit_ridge_network(photos, run)
    card = Card(
        "nose",
        "default",
        {"upright": UPRIGHT, "layers": _LAYERS, "ridges": RIDGES},
        thresholds=THRESHOLDS,
        data=f"{len(photos)} photos with {len(noses)} model-labelled noses, and drawn ridges",
        terms=run.options.terms,
        history=turning + finding,
    )
    arrays = grouped("upright", network_weights(upright)) | grouped(
        "ridges", network_weights(ridges)
    )
    prior = _prior(noses[:_PRIOR_NOSES], Model(card, arrays, device=run.options.device), run)
    return Model(card, arrays | grouped("prior", prior), device=run.options.device)
