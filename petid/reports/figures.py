"""The figures of one or more evaluations, by their models' names, as a table."""

from collections.abc import Mapping, Sequence

from petid.evaluation.result import Evaluation, Figure
from petid.reports.rows import FIGURE_COLUMNS, Row, figure_row

type Table = tuple[Sequence[str], list[Row]]


def stacked(evaluations: Mapping[str, Evaluation]) -> Table:
    """A row a figure; with several models, a last column says whose it is."""
    several = len(evaluations) > 1
    return (*FIGURE_COLUMNS, *["model"] * several), [
        (*figure_row(name, figure), *[model] * several)
        for model, evaluation in evaluations.items()
        for name, figure in evaluation.measures.items()
    ]


def side_by_side(evaluations: Mapping[str, Evaluation]) -> Table:
    """A column a model. Cases are given because a model's own training dogs are left out."""

    def cell(figure: Figure | None) -> str:
        if figure is None:
            return ""
        return f"{figure.value:.4f} ({figure.low:.3f}–{figure.high:.3f}) of {figure.cases}"

    measures = [evaluation.measures for evaluation in evaluations.values()]
    names = dict.fromkeys(name for each in measures for name in each)
    return ("figure", *evaluations), [
        (name, *(cell(each.get(name)) for each in measures)) for name in names
    ]
