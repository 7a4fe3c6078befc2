from pathlib import Path

import numpy as np
import pytest

import petid
from petid.errors import ModelError
from petid.evaluation.result import shares
from petid.models.card import Card
from petid.models.folder import Model
from petid.training.contest import Contest
from petid.training.run import TrainOptions, training_run


def hits(gained, lost, cases=100):
    """The new model's and the old one's, which agree on all but these."""
    both = [True] * (cases - gained - lost)
    return [True] * gained + [False] * lost + both, [False] * gained + [True] * lost + both


def train(weight=0, out=None, **figures):
    ours, theirs = (shares(**{k: pair[side] for k, pair in figures.items()}) for side in (0, 1))
    said = []
    with training_run("locator", TrainOptions(out=out, notify=said.append)) as run:
        model = Model(Card("locator", "best", {}), {"head/weight": np.float32([weight])})
        return run.finish(model, Contest(ours, lambda _: theirs, ("found", "other"))), said


def is_default(model):
    return petid.open_model("locator").card.fingerprint == model.card.fingerprint


@pytest.mark.parametrize(
    ("figures", "shortfall"),
    [
        ({"found": hits(0, 0)}, "no better"),
        ({"found": hits(2, 0, cases=20)}, "no better"),
        ({"found": hits(12, 8)}, "no better"),
        ({"found": hits(1, 2)}, "worse"),
        ({"found": hits(30, 0), "other": hits(0, 1)}, "worse"),
        ({"found": hits(5, 0), "other": hits(0, 0)}, "no better"),  # two tries at being lucky
        ({"found": hits(5, 0)}, ""),
        ({"found": hits(3, 3), "other": hits(14, 3)}, ""),
    ],
)
def test_only_a_clear_gain_with_no_loss_makes_a_default(figures, shortfall):
    model, said = train(**figures)
    assert model.folder == Path("weights/locator") and len(said) == len(figures) + 1
    assert is_default(model) == (not shortfall)
    assert said[-1].code == ("model_outdone" if shortfall else "model_adopted")
    assert shortfall in model.card.outdone and shortfall in said[-1]


def test_a_loser_leaves_the_trained_default_in_place():
    winner, _ = train(1, found=hits(9, 0))
    loser, _ = train(2, found=hits(0, 0))
    assert is_default(winner) and loser.folder == Path("weights/locator-outdone")


def test_a_winner_saved_elsewhere_is_not_called_the_default():
    model, said = train(out=Path("mine"), found=hits(9, 0))
    assert not is_default(model) and said[-1].code == "model_elsewhere"


def test_a_damaged_default_is_no_free_win():
    damaged, _ = train(1, found=hits(9, 0))
    (damaged.folder / "model.safetensors").write_text("damaged")
    assert not is_default(train(2, found=hits(0, 0))[0])


def test_a_default_that_cannot_run_does_not_cost_the_new_model():
    broken, _ = train(1, found=hits(9, 0))

    def measure(model):
        if model.folder == broken.folder:
            raise ModelError("its card lacks a threshold")
        return shares(found=[False] * 9)

    with training_run("locator", TrainOptions()) as run:
        contest = Contest(shares(found=[True] * 9), measure, ["found"])
        assert is_default(run.finish(Model(Card("locator", "best", {}), {}), contest))
