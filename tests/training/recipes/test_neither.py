import numpy as np

import petid
from petid.species.cascade import likeness
from petid.training.recipes.catdog.neither import fit_neither, pet_free_pictures


def test_the_pet_free_pictures_tell_a_model_with_a_sense_of_neither():
    assert {score.verdict for score in petid.score(pet_free_pictures())} == {"neither"}


def test_a_small_set_adds_its_own_kind_of_photo_and_keeps_the_limit():
    bundled, rng = petid.open_model("catdog", "bundled"), np.random.default_rng(0)
    own_kind, foreign = rng.normal(size=(2, 1, 385))
    seen, held_out = own_kind + 0.3 * rng.normal(size=(2, 20, 385))
    prototypes, limit = fit_neither(seen, held_out, bundled, 0)
    assert limit.neither == bundled.card.thresholds["neither"]
    assert likeness(foreign, prototypes) < limit.neither < likeness(held_out, prototypes).min()
