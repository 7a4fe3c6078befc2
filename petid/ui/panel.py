"""The parts of a Gradio tab: boxes that take photos, and a panel that answers them.

A handler is told all that it needs by the event, and keeps nothing, so a restart changes no answer.
"""

import logging
from collections.abc import Callable

import gradio as gr
from pydantic import BaseModel, Field

from petid.errors import PetidError
from petid.ui.render import render, visitor

# Gradio offers an event for each name that is quoted in the script.
_SCRIPT = """import(new URL("ui/answers.js", document.baseURI)).then(({ answerPhotos }) =>
  answerPhotos(element, (question) => trigger("ask", question), watch));"""

FIRST_CANDIDATES, MOST_CANDIDATES = 5, 45


class Question(BaseModel):
    """What static/answers.js asks."""

    turn: int
    uploads: dict[str, list[str]]  # by the name of their box
    pet_id: str = ""  # the candidate whose evidence is wanted
    sample: str = ""  # the drawn sample to use in place of uploads
    top: int = Field(FIRST_CANDIDATES, ge=1, le=MOST_CANDIDATES)


def _html(value: str = "", script: str | None = None, name: str | None = None) -> gr.HTML:
    return gr.HTML(
        value, elem_id=name, elem_classes="petid", apply_default_css=False, js_on_load=script
    )


def masthead(tab: str) -> None:
    _html(render("masthead", tab=tab))


def photo_box(
    tab: str, name: str, label: str, *, several: bool = True, clear: str = "", guided: bool = True
) -> None:
    keep = f"{tab}-{name}"
    _html(
        render(
            "box", name=name, keep=keep, label=label, several=several, clear=clear, guided=guided
        )
    )


def answer_panel(answer: Callable[[Question], str]) -> None:
    def respond(event: gr.EventData, request: gr.Request) -> str:
        question = Question.model_validate(event, from_attributes=True)
        try:
            # Gradio's queue runs this apart from the request, and from its context.
            with visitor.set(request.request.scope["account"]):  # type: ignore[union-attr]
                html = answer(question)
        except PetidError as error:
            html = render("problem", error=error)
        except Exception:  # without a value the page would wait for ever
            logging.getLogger(__name__).exception("an answer failed")
            html = render("problem", error="petid failed; its terminal shows why")
        return f'<div data-turn="{question.turn}">{html}</div>'

    panel = _html(script=_SCRIPT, name="answer")
    panel.ask(
        respond,
        outputs=panel,
        api_visibility="private",
        trigger_mode="multiple",
        show_progress="minimal",
    )


def show_progress(task: str, done: int, total: int) -> None:
    gr.Progress()((done, total), desc=task, unit="done")
