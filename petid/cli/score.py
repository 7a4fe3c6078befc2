"""petid score"""

from collections.abc import Iterator
from functools import partial
from typing import Annotated

from typer import Option

from petid.cli.messages import finish, use_model
from petid.cli.meter import meter
from petid.cli.options import Csv, ModelFolder, Output, Paths
from petid.cli.outputs import Outputs
from petid.shards import map_shards


def score(
    paths: Paths,
    csv: Csv = False,
    output: Output = None,
    kaggle: Annotated[
        bool, Option("--kaggle", help="Write only id and label: a valid submission, or nothing.")
    ] = False,
    model: ModelFolder = None,
) -> None:
    """Tell cats from dogs.

    The label is the probability of a dog. --csv writes scores.csv.

    \b
    Example:
      petid score test/ --csv --kaggle
    """
    from petid.media.find import find_photos
    from petid.reports.kaggle import KAGGLE_COLUMNS, kaggle_rows
    from petid.reports.rows import SCORE_COLUMNS, score_row
    from petid.species import cascade

    photos = find_photos(paths, videos=not kaggle)
    outputs = Outputs.choose(csv or kaggle, output, "scores.csv", inputs=photos)
    in_use = use_model("catdog", model)
    failed = 0

    def scores() -> Iterator[cascade.Score]:
        nonlocal failed
        setting = f"{in_use.feature_fingerprint} {in_use.threshold_fingerprint}"
        work = partial(cascade.score, model=in_use, progress=progress)
        for result in map_shards(work, photos, setting):
            failed += result.verdict == "error"
            yield result

    with meter() as progress:
        if kaggle:
            outputs.table(KAGGLE_COLUMNS, kaggle_rows(scores()), exact=True)
        else:
            outputs.table(SCORE_COLUMNS, map(score_row, scores()))
    finish(failed)
