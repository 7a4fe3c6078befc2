"""petid evaluate"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

import petid
from petid.cli.messages import announce_model, say, use_model
from petid.cli.meter import meter
from petid.cli.options import Cropped, Csv, Report
from petid.cli.outputs import Outputs
from petid.errors import InputError

if TYPE_CHECKING:
    from petid.evaluation.result import Evaluation


def _protocol(
    task: str, data: Path | None, gallery: Path | str | None, queries: Path | None, cropped: bool
) -> Callable[..., Evaluation]:
    """What measures one model, given it and the progress callback."""
    searches = task in ("nose", "looks")
    if data and not (gallery or queries):
        gallery, queries = data / "gallery", data / "queries"
        if not searches or not (Path(gallery).is_dir() and queries.is_dir()):
            return partial(getattr(petid, f"evaluate_{task}"), data)
    elif data or not searches or not (gallery and queries):
        raise InputError("give --data or, for nose and looks, both --gallery and --queries")
    return partial(petid.evaluate_gallery, gallery, queries, cropped=cropped, trait=task)


def evaluate(
    task: Annotated[
        Literal["catdog", "nose", "looks", "locator"], Argument(help="What the model does.")
    ],
    data: Annotated[
        Path | None, Option(metavar="PATH", help="Labelled photos that it was not trained on.")
    ] = None,
    model: Annotated[
        list[str] | None,
        Option(metavar="M", help="A model's folder, or 'bundled'. Repeat it to compare models."),
    ] = None,
    gallery: Annotated[
        str | None, Option(metavar="PATH", help="A folder of pets to enrol, or a gallery.")
    ] = None,
    queries: Annotated[
        Path | None, Option(metavar="DIR", help="Photos to match against it: a folder a pet.")
    ] = None,
    cropped: Cropped = False,
    report: Report = None,
    csv: Csv = False,
) -> None:
    """Measure a model on labelled photos, or several side by side.

    Low and high bound each figure's 95% interval. --csv writes to standard output.

    \b
    Example:
      petid evaluate catdog --data val/ --report val.html
      petid evaluate looks --data pets/
      petid evaluate nose --gallery dogs/ --queries later/ --model bundled --model weights/nose
    """
    from petid.reports import figures

    measure = _protocol(task, data, gallery, queries, cropped)
    inputs = [Path(each) for each in (data, gallery, queries) if each]
    outputs = Outputs.choose(csv, report=report, inputs=inputs)
    names = list(dict.fromkeys(model or [""]))
    own_model = not model and gallery is not None and not Path(gallery).is_dir()  # as in match
    models = [None if own_model else use_model(task, name if model else None) for name in names]
    with meter() as progress:
        evaluations = {
            name: measure(each, progress) for name, each in zip(names, models, strict=True)
        }
    if own_model:
        announce_model(evaluations[""].model)
    several = len(names) > 1
    table = figures.side_by_side if several and not csv else figures.stacked
    outputs.table(*table(evaluations))
    for name, evaluation in evaluations.items():
        for note in evaluation.notes:
            say(f"{name}: {note}" if several else note)
    if report:
        from petid.reports.evaluation import evaluation_page

        comparison = figures.side_by_side(evaluations) if several else None
        outputs.page(evaluation_page(evaluations[names[0]], comparison))
