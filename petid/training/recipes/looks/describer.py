"""Learn the projection that keeps what tells pets apart, and damps pose and light."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from petid.errors import InputError
from petid.matching.index import highest
from petid.matching.looks import adapt_looks, inverse_root, within_pet_scatter
from petid.media.decode import read_photo, shrink
from petid.models.folder import Model
from petid.models.projection import Projection, Vectors, unit
from petid.parallel import map_each
from petid.training import augment
from petid.training.batches import reseed
from petid.training.loop import History, Stage, fit
from petid.training.metric import contrastive_loss
from petid.training.row_files import RowFile
from petid.training.run import Run
from petid.traits.looks.describe import LooksDescriber
from petid.traits.looks.find import PetFinder
from petid.traits.nose.locate import SEARCHED_SIDE

_GROUPS, _GROUP, _EACH = 8, 8, 4  # a batch: groups of lookalikes; pets in one; views of a pet
_NEIGHBOURS = 40  # from which a group is drawn
_SHRINKAGE = 0.6  # of the mean variance within a pet; directions with less are hardly changed
_ENOUGH_OF_A_SPECIES = 20  # photos, to know its mean


@dataclass(frozen=True)
class Seen:
    """A row for each photo that shows one pet."""

    views: Vectors  # photos × (head, whole) × features
    pets: NDArray[np.intp]
    is_cat: NDArray[np.bool_]

    @classmethod
    def of(cls, pets: Sequence[Sequence[Path]], model: Model, run: Run) -> Seen:
        """A pet with one photo is given a second: the first, turned and in other light."""
        finder, describer = PetFinder(model), LooksDescriber(model)
        taken = [(number, path, False) for number, own in enumerate(pets) for path in own]
        photos = taken + [(number, own[0], True) for number, own in enumerate(pets) if not own[1:]]
        size = model.card.networks["looks"].size
        nothing = np.zeros_like(describer.run(np.zeros((2, size, size, 3), np.uint8)))

        def read(photo: tuple[int, Path, bool]) -> tuple[NDArray, NDArray]:
            number, path, varied = photo
            picture = shrink(read_photo(path), SEARCHED_SIDE)
            if varied:
                vary = augment.other_poses(min(picture.shape[:2]))
                reseed(vary, np.random.default_rng([run.options.seed, number]))
                picture = vary(image=picture)["image"]
            found = finder.find(picture)
            if len(found) != 1:
                return nothing, np.array(False)
            return describer.views(picture, found[0]), np.array(found[0].species == "cat")

        rows = map_each(read, photos, "Reading looks", run.options.progress)
        views, is_cat = (file.rows for file in RowFile.fill(photos, len(photos), rows, run))
        alone = views.any((1, 2))
        numbers = np.array([number for number, _, _ in photos])[alone]
        if (np.bincount(numbers) > 1).sum() < 2:
            raise InputError("fewer than 2 pets to train on show alone in 2 photos; add photos")
        return cls(views[alone], numbers, is_cat[alone])

    @property
    def rows(self) -> tuple[Vectors, NDArray[np.intp]]:
        """Each view as a photo of its own: a head and its body differ as two poses do."""
        return np.concatenate(self.views), np.repeat(self.pets, 2)


def _whitening(seen: Seen) -> Projection:
    """From nothing. Cats and dogs are put about one centre, so that one threshold serves both."""
    scatter, freedom = within_pet_scatter(*seen.rows)
    floor = _SHRINKAGE * scatter.diagonal().mean() * np.eye(len(scatter), dtype=np.float32)
    matrix = inverse_root((scatter + floor) / freedom)
    if min(seen.is_cat.sum(), (~seen.is_cat).sum()) < _ENOUGH_OF_A_SPECIES:
        return Projection(seen.views.mean((0, 1)), matrix)
    cats, dogs = (seen.views[members].mean((0, 1)) for members in (seen.is_cat, ~seen.is_cat))
    species = unit((cats - dogs) @ matrix)
    return Projection((cats + dogs) / 2, matrix - np.outer(matrix @ species, species))


def _refined(start: Projection, seen: Seen) -> Projection:
    rows, pets = seen.rows
    return Projection(start.mean, start.matrix @ adapt_looks(start.unscaled(rows), pets).matrix)


@dataclass(frozen=True)
class Lookalikes:
    """Batches of pets that resemble each other: a tabby is too easily told from a poodle."""

    views: Vectors
    photos_of: list[NDArray[np.intp]]
    neighbours: NDArray[np.intp]  # for each pet, the likest first

    @classmethod
    def among(cls, views: Vectors, pets: NDArray) -> Lookalikes:
        photos_of = [np.flatnonzero(pets == pet) for pet in np.unique(pets)]
        vectors = unit(np.stack([views[rows].mean((0, 1)) for rows in photos_of]))
        neighbours = np.stack([highest(vectors @ vector, _NEIGHBOURS) for vector in vectors])
        return cls(views, photos_of, neighbours)

    def __call__(self, number: int, rng: np.random.Generator) -> tuple[NDArray, ...]:
        chosen: list[int] = []
        for leader in rng.integers(len(self.photos_of), size=_GROUPS):
            near = rng.permutation(self.neighbours[leader]).tolist()
            chosen += [pet for pet in near if pet not in chosen][:_GROUP]
        photos = np.concatenate(
            [np.resize(rng.permutation(self.photos_of[p]), _EACH) for p in chosen]
        )
        return self.views[photos, np.arange(len(photos)) % 2], np.repeat(chosen, _EACH)


class _Contrast(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.layer = nn.Linear(width, width, bias=False)
        nn.init.eye_(self.layer.weight)

    def forward(self, views: Tensor, pets: Tensor) -> tuple[Tensor, Tensor]:
        return contrastive_loss(functional.normalize(self.layer(views).float()), pets, scale=16)


def fit_projection(seen: Seen, start: Projection | None, run: Run) -> tuple[Projection, History]:
    """Whitened in closed form, from `start` if there is one, then tuned on the hardest pairs."""
    whitening = _refined(start, seen) if start else _whitening(seen)
    objective = _Contrast(whitening.matrix.shape[1])
    stage = Stage(
        "looks",
        objective,
        Lookalikes.among(whitening(seen.views), seen.pets),
        data=f"{len(seen.pets)} photos of {len(set(seen.pets))} pets",
        epochs=run.options.epochs or 20,
        batches_per_epoch=-(-2 * len(seen.pets) // (_GROUPS * _GROUP * _EACH)),
        learning_rate=1e-4,
    )
    history = fit(stage, run)
    tuning = objective.layer.weight.detach().cpu().numpy().T
    return Projection(whitening.mean, whitening.matrix @ tuning), history
