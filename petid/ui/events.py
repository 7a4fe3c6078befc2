"""Connect handlers to events, and let them speak to the visitor."""

import html
from collections.abc import Callable, Sequence
from functools import partial, wraps
from typing import Any

import gradio as gr
from gradio.blocks import Block

from petid.errors import PetidError
from petid.ui.wording import plain

type Event = Callable[..., Any]
"""A component's event, such as `button.click`."""


def any_of(*events: Event) -> Event:
    """One event for several, of which the latest is always answered last."""
    return partial(gr.on, list(events), trigger_mode="always_last")


def listen(
    event: Event,
    handler: Callable[..., Any],
    inputs: Sequence[Block] = (),
    outputs: Sequence[Block] = (),
    busy: Block | None = None,
) -> Event:
    """Run a private handler, with progress over `busy`; gives the event of its finishing.

    A PetidError becomes one line, and leaves the outputs as they were.
    """

    @wraps(handler)
    def attempt(*values: object) -> object:
        try:
            return handler(*values)
        except PetidError as error:
            gr.Warning(html.escape(plain(error)))
            return gr.skip()

    return event(
        attempt,
        list(inputs),
        list(outputs),
        api_visibility="private",
        show_progress="full" if busy else "hidden",
        show_progress_on=busy,
    ).then


def tell(message: str) -> None:
    gr.Success(html.escape(message), duration=6)  # Gradio takes it for HTML


def show_progress(task: str, done: int, total: int) -> None:
    gr.Progress()((done, total), desc=task, unit="done")
