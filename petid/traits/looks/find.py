"""Find the cats and dogs in a photo, and their heads."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from petid.media.decode import Pixels, resize, shrink
from petid.models.card import CELL
from petid.models.catalog import open_model
from petid.models.folder import Model
from petid.species.cascade import Cascade
from petid.traits.boxes import Box, area, common, cut, overlap, whole, widened
from petid.traits.looks.outline import Outline, outlines

_CELLS, _MORE_CELLS = 240, 640  # of a look; the second only if the first shows no head
_DISTANT = 0.25  # share of the photo under which a pet gets a closer look
_LEAST_PROMINENCE = 0.05  # beside the first pet's; less is a stray paw, or a pet far behind
_MOST_PETS = 4
_ALL_MUZZLE = 0.6  # share from which it is a close-up of a nose, which has no looks
_PLAIN, _SURE = 0.78, 0.87  # confidence


@dataclass(frozen=True, eq=False)
class Sighting(Outline):
    species: Literal["dog", "cat"]
    certainty: float  # of the species, from 0.5 to 1


class PetFinder:
    def __init__(self, model: Model) -> None:
        self._model = model

    @cached_property
    def _recogniser(self) -> Cascade:
        return Cascade(open_model("catdog", device=self._model.device))

    def _look(self, pixels: Pixels, window: Box, cells: int = _CELLS) -> list[Outline]:
        part = cut(pixels, window)
        scale = (cells / area(window)) ** 0.5
        rows, columns = (int(np.clip(round(s * scale), 2, cells // 4)) for s in part.shape[:2])
        view = resize(shrink(part, 2 * CELL * max(rows, columns)), columns * CELL, rows * CELL)
        return outlines(self._model.runner("parts")(view[None])[0], window)

    def _near(self, pixels: Pixels, box: Box) -> Outline | None:
        seen = self._look(pixels, widened(box, 0.25, pixels))
        best = max(seen, key=lambda outline: overlap(outline.box, box), default=None)
        return best if best and overlap(best.box, box) > 0.1 else None

    def outlines(self, pixels: Pixels) -> list[Outline]:
        """All that has a pet's shape, be it a fox or a toy; the most prominent first."""
        for cells in (_CELLS, _MORE_CELLS):
            seen = self._look(pixels, whole(pixels), cells)
            if headed := [outline for outline in seen if outline.head]:
                break
        found: list[Outline] = []
        for guess in headed[:_MOST_PETS] or seen[:1]:
            if found and guess.prominence < _LEAST_PROMINENCE * found[0].prominence:
                break
            distant = area(guess.box) < _DISTANT * area(whole(pixels))
            outline = self._near(pixels, guess.box) if distant else guess
            if outline and all(overlap(outline.box, other.box) < 0.7 for other in found):
                found.append(outline)
        return sorted(found, key=lambda outline: -outline.prominence)

    def _recognised(self, pixels: Pixels, outline: Outline, alone: bool) -> tuple[Sighting, bool]:
        """With whether it is a cat or a dog at all. Among others, its head alone tells."""
        box, rim = (outline.box, 0.1) if alone or not outline.head else (outline.head, 0.25)
        [score] = self._recogniser.score([("", cut(pixels, widened(box, rim, pixels)))])
        dog = 0.5 if score.dog_probability is None else score.dog_probability
        sighting = Sighting(
            **vars(outline), species="cat" if dog < 0.5 else "dog", certainty=max(dog, 1 - dog)
        )
        # The recogniser knows portraits, and takes a pet seen from above or behind for neither.
        unmistakable = outline.confidence >= _SURE and not outline.muzzle
        return sighting, unmistakable or score.verdict in ("cat", "dog")

    def find(self, pixels: Pixels) -> list[Sighting]:
        """The most prominent first."""
        seen = [
            outline
            for outline in self.outlines(pixels)
            if outline.confidence >= _PLAIN and outline.muzzle < _ALL_MUZZLE
        ]
        recognised = [self._recognised(pixels, outline, len(seen) == 1) for outline in seen]
        return [sighting for sighting, is_pet in recognised if is_pet]

    def find_at(self, pixels: Pixels, box: Box) -> Sighting:
        """The pet that someone has boxed. If none shows there, all of the box is taken for it."""
        box = common(box, whole(pixels)) if area(common(box, whole(pixels))) else whole(pixels)
        outline = self._near(pixels, box) or Outline(box, None, np.full((1, 1), 255, np.uint8), 0)
        return self._recognised(pixels, outline, alone=True)[0]
