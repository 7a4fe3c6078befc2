"""What the tabs have in common."""

from dataclasses import dataclass

import gradio as gr

from petid.ui.downloads import Downloads
from petid.ui.events import Event
from petid.ui.workspace import Workspace


@dataclass(frozen=True)
class Page:
    workspace: Workspace
    loaded: Event
    tabs: gr.Tabs
    downloads: Downloads
    seen: gr.State  # each visitor's `Seen`
