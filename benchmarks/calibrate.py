"""`just calibrate`: set a nose model's thresholds on labelled crops, and write them to its card."""

from dataclasses import replace
from pathlib import Path

import typer

from petid import open_model
from petid.cli.meter import meter
from petid.datasets.layouts import read_noses
from petid.datasets.splits import survey as take_survey
from petid.evaluation.nose import pair_measures, summarise
from petid.evaluation.result import rounded
from petid.evaluation.tracks import describe_members, originals_by_dog, score_pairs
from petid.media.find import natural_key
from petid.training.recipes.nose.limits import calibrate


def main(data: Path, model: str = "bundled", every: int = 4) -> None:
    """One dog in `every` is used. The card also gets the figures that those dogs give."""
    opened, photos = open_model("nose", model), read_noses(data)
    chosen = set(sorted({photo.dog for photo in photos}, key=natural_key)[::every])
    with meter() as progress:
        survey = take_survey([photo for photo in photos if photo.dog in chosen], progress)
        dogs = list(originals_by_dog(survey, range(len(survey.photos))).values())
        prints = describe_members(survey, [p for dog in dogs for p in dog], opened, progress)
        fitted, tracks = calibrate(opened, survey, dogs, prints, progress)
        pairs = score_pairs(survey, tracks["all"].track, prints, fitted, progress=progress)
    figures = rounded(summarise(survey, tracks, fitted).measures | pair_measures(*pairs, fitted))
    assert opened.folder
    fitted.with_card(replace(fitted.card, figures=figures)).save(opened.folder)
    print(fitted.card.thresholds, figures, sep="\n")


if __name__ == "__main__":
    typer.run(main)
