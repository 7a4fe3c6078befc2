"""petid evaluate"""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import petid
from petid.cli.messages import say, use_model
from petid.cli.meter import meter
from petid.cli.options import Csv, ModelFolder, Report
from petid.cli.outputs import Outputs


def evaluate(
    task: Annotated[Literal["catdog", "nose", "locator"], Argument(help="What the model does.")],
    data: Annotated[
        Path, Option(metavar="PATH", help="Labelled photos that it was not trained on.")
    ],
    model: ModelFolder = None,
    report: Report = None,
    csv: Csv = False,
) -> None:
    """Measure a model on labelled photos.

    Low and high bound each figure's 95% interval. --csv writes to standard output.

    \b
    Example:
      petid evaluate catdog --data val/ --report val.html
    """
    from petid.reports.rows import FIGURE_COLUMNS, figure_row

    outputs = Outputs.choose(csv, report=report, inputs=[data])
    in_use = use_model(task, model)
    with meter() as progress:
        evaluation = getattr(petid, f"evaluate_{task}")(data, in_use, progress)
    outputs.table(FIGURE_COLUMNS, (figure_row(*named) for named in evaluation.measures.items()))
    for note in evaluation.notes:
        say(note)
    if report:
        from petid.reports.pages import evaluation_page

        outputs.page(evaluation_page(evaluation))
