"""A piece of rendered HTML whose buttons call back to Python.

Each button carries the ID of what it acts on, so a click means what the visitor was looking at,
whatever has happened on the server or in another tab since.
"""

import json
from collections.abc import Callable
from functools import wraps

import gradio as gr

from petid.errors import PetidError
from petid.ui.render import STATIC, render

_SCRIPT = (STATIC / "panel.js").read_text(encoding="utf-8")


def panel(name: str, *actions: str, value: str = "") -> gr.HTML:
    """`<button data-action="undo" data-dog="…">` fires the panel's `undo` with `event.dog`."""
    return gr.HTML(
        value,
        elem_id=name,
        elem_classes="petid",
        apply_default_css=False,
        # Gradio offers an event for each name that is quoted in the script.
        js_on_load=f"const actions = {json.dumps(actions)};\n{_SCRIPT}",
    )


def showing_errors(draw: Callable[..., str]) -> Callable[..., str]:
    """Put a failure in the panel itself, where otherwise the last photo's answer would stay."""

    @wraps(draw)
    def attempt(*inputs: object) -> str:
        try:
            return draw(*inputs)
        except PetidError as error:
            return render("problem", error=error)

    return attempt
