"""Measure a cat/dog model on labelled photos."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from petid.datasets.layouts import read_catdog
from petid.errors import InputError
from petid.evaluation import metrics
from petid.evaluation.result import MOST_MISTAKES, Curve, Evaluation, Figure, Mistake, shares
from petid.models.catalog import ModelChoice, open_model
from petid.progress import Progress, silent
from petid.species.cascade import score


def evaluate_labelled(
    photos: Sequence[Path],
    labels: Sequence[int],
    model: ModelChoice = None,
    progress: Progress = silent,
) -> Evaluation:
    """Accuracy is judged on the probability, as on Kaggle; `neither` is counted apart."""
    model = open_model("catdog", model)
    scores = list(score(photos, model, progress))
    read = [index for index, result in enumerate(scores) if result.verdict != "error"]
    if not read:
        raise InputError("none of the labelled photos can be read")
    truth = np.array([labels[index] for index in read], bool)
    probability = np.array([scores[index].dog_probability for index in read])
    verdicts = np.array([scores[index].verdict for index in read])
    losses = metrics.log_losses(truth, probability)
    right = (probability >= 0.5) == truth
    cases = np.column_stack([truth, probability])

    def gap(rows: np.ndarray) -> float:
        return metrics.calibration_error(rows[:, 0], rows[:, 1])

    measures = shares(
        accuracy=right,
        cats_right=right[~truth],
        dogs_right=right[truth],
        called_neither=verdicts == "neither",
    ) | {
        "log_loss": Figure(losses.mean(), *metrics.bootstrap_interval(np.mean, losses), len(read)),
        "calibration_error": Figure(gap(cases), *metrics.bootstrap_interval(gap, cases), len(read)),
    }
    measures |= shares(verdict_right=right & (verdicts != "neither"))
    confusion = [
        f"Of the {name}s: "
        + ", ".join(
            f"{np.sum(verdicts[members] == v)} called {v}" for v in ("cat", "dog", "neither")
        )
        for name, members in (("cat", ~truth), ("dog", truth))
    ]
    promised, observed, _ = metrics.reliability(truth, probability).T
    lines = {"this model": (promised, observed), "perfect": ([0, 1], [0, 1])}
    worst = [place for place in np.argsort(-losses)[:MOST_MISTAKES] if not right[place]]
    return Evaluation(
        model,
        measures,
        [Curve("Calibration", "P(dog) given", "share that were dogs", lines)],
        [
            Mistake(
                f"labelled {'dog' if truth[place] else 'cat'}, P(dog) {probability[place]:.3f}",
                (photos[read[place]],),
            )
            for place in worst
        ],
        confusion + [f"Left out {s.photo}: {s.reason}" for s in scores if s.verdict == "error"],
        [photos[index] for index in read],
    )


def evaluate_catdog(
    data: Path, model: ModelChoice = None, progress: Progress = silent
) -> Evaluation:
    labelled = read_catdog(Path(data))
    evaluation = evaluate_labelled(labelled.photos, labelled.labels, model, progress)
    evaluation.notes.extend(
        f"Left out {p}: neither cat nor dog by name" for p in labelled.unlabelled
    )
    return evaluation
