"""Models: the cards of the models in use."""

from collections.abc import Callable
from functools import lru_cache

import gradio as gr

from petid.errors import PetidError
from petid.models.folder import Model
from petid.reports.plots import curves_png, training_curves
from petid.ui.events import listen
from petid.ui.page import Page
from petid.ui.panel import panel
from petid.ui.render import render


@lru_cache(maxsize=3)
def _curves(model: Model) -> bytes | None:
    return curves_png(training_curves(model.card)) if model.card.history else None


def _card(title: str, load: Callable[[], Model]) -> str:
    try:
        model = load()
    except PetidError as error:
        return render("problem", error=error)
    return render("model", title=title, card=model.card, curves=_curves(model))


class ModelsTab:
    def __init__(self, page: Page) -> None:
        self._workspace = page.workspace
        with gr.Tab("Models", id="models") as tab:
            cards = panel("models")
        listen(tab.select, self._draw, [], [cards], cards)

    def _draw(self) -> str:
        workspace = self._workspace
        return (
            _card("Nose prints", lambda: workspace.registry.model)
            + _card("Finding the nose", lambda: workspace.registry.locator)
            + _card("Cat or dog", lambda: workspace.species_model)
        )
