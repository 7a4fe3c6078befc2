"""Build the default matcher from plain photos of dogs. It sees no labelled nose print."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from petid.errors import InputError
from petid.matching.adaptation import WithinClassWhitening
from petid.media.decode import Pixels, read_photo, shrink
from petid.media.find import find_photos
from petid.models.card import Card, NetworkSpec
from petid.models.catalog import open_model
from petid.models.folder import Model, grouped
from petid.models.networks import network_weights
from petid.parallel import map_each
from petid.training import augment
from petid.training.batches import reseed
from petid.training.intake import readable
from petid.training.recipes.nose.close_ups import SURROUND, close_ups
from petid.training.recipes.nose.occlusion import OCCLUSION, fit_occlusion_network
from petid.training.recipes.nose.ridges import RIDGES, fit_ridge_network
from petid.training.recipes.nose.skin import SKIN, fit_skin_head
from petid.training.recipes.nose.upright import UPRIGHT, fit_upright_network
from petid.training.run import Run
from petid.traits.nose.describe import Describer
from petid.traits.nose.locate import SEARCHED_SIDE, NoseLocator
from petid.traits.nose.ridges import SIDE
from petid.traits.nose.windows import render

_LAYERS = NetworkSpec(
    "layers", 168, "vit_base_patch14_dinov2.lvd142m", options={"blocks": [4, 5, 6, 7, 9, 11]}
)
_LEAST_NOSE = 32  # px
_PRIOR_NOSES, _PRIOR_VIEWS, _PRIOR_DIRECTIONS = 400, 3, 128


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


def _prior(noses: Sequence[Pixels], model: Model, run: Run) -> dict[str, NDArray]:
    describer = Describer(model)

    def features(number: int) -> NDArray:
        rng = np.random.default_rng([run.options.seed, number])
        camera = augment.cameras(SIDE)
        reseed(camera, rng)
        views = close_ups(noses[number], rng, _PRIOR_VIEWS, SIDE)
        return describer.features([camera(image=view)["image"] for view in views])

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
    skin, outlining = fit_skin_head(noses, run)
    occlusion, uncovering = fit_occlusion_network(noses, photos, run)
    ridges, finding = fit_ridge_network(photos, run)
    card = Card(
        "nose",
        "default",
        {
            "occlusion": OCCLUSION,
            "skin": SKIN,
            "upright": UPRIGHT,
            "layers": _LAYERS,
            "ridges": RIDGES,
        },
        thresholds=open_model("nose", "bundled").card.thresholds,
        data=f"{len(photos)} photos with {len(noses)} model-labelled noses, and drawn ridges",
        terms=run.options.terms,
        history=turning + outlining + uncovering + finding,
    )
    arrays = grouped("skin", skin)
    for name, network in {"occlusion": occlusion, "upright": upright, "ridges": ridges}.items():
        arrays |= grouped(name, network_weights(network))
    prior = _prior(noses[:_PRIOR_NOSES], Model(card, arrays, device=run.options.device), run)
    return Model(card, arrays | grouped("prior", prior), device=run.options.device)
