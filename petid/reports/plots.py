"""Draw curves."""

import io
from collections.abc import Sequence

from petid.evaluation.result import Curve
from petid.models.card import Card

_PANEL = (5.2, 3.3)  # inches


def training_curves(card: Card) -> list[Curve]:
    """Loss and accuracy for each stage. Validation figures other than a loss join accuracy."""
    curves = []
    for stage in dict.fromkeys(row["stage"] for row in card.history):
        rows = [row for row in card.history if row["stage"] == stage]
        keys = dict.fromkeys(key for row in rows for key in row)
        for measure in ("loss", "accuracy"):
            names = {measure: "training"} | {
                key: key.replace("val_", "validation ", 1).replace("_", " ")
                for key in keys
                if key.startswith("val_") and ("loss" in key) == (measure == "loss")
            }
            lines = {
                name: ([r["epoch"] for r in having], [r[key] for r in having])
                for key, name in names.items()
                if (having := [row for row in rows if key in row])
            }
            if lines:
                curves.append(Curve(f"{stage}: {measure}", "epoch", measure, {**lines}))
    return curves


def curves_png(curves: Sequence[Curve]) -> bytes:
    """One panel a curve, two to a row."""
    # Not pyplot: its global state is unsafe in the app's threads.
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

    columns = 2 if len(curves) > 1 else 1
    rows = max(1, -(-len(curves) // columns))
    figure = Figure(figsize=(_PANEL[0] * columns, _PANEL[1] * rows), layout="constrained")
    for place, curve in enumerate(curves, start=1):
        axes = figure.add_subplot(rows, columns, place)
        for name, (x, y) in curve.lines.items():
            (line,) = axes.plot(x, y, label=name)
            if len(line.get_xydata()) <= 30:  # type: ignore[arg-type]
                line.set_marker(".")  # a line of one point would not show at all
        axes.set(title=curve.title, xlabel=curve.x_label, ylabel=curve.y_label)
        if curve.log_x:
            axes.set_xscale("log")
        elif curve.x_label in ("epoch", "rank"):
            axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
        axes.legend(frameon=False)
    file = io.BytesIO()
    figure.savefig(file, format="png", dpi=110)
    return file.getvalue()
