"""Put the tabs together."""

import gradio as gr

from petid.ui.api import add_endpoints
from petid.ui.downloads import Downloads
from petid.ui.intake import Seen
from petid.ui.page import Page
from petid.ui.panel import panel
from petid.ui.render import render
from petid.ui.tabs.audit import AuditTab
from petid.ui.tabs.compare import CompareTab
from petid.ui.tabs.enrol import EnrolTab
from petid.ui.tabs.gallery import GalleryTab
from petid.ui.tabs.identify import IdentifyTab
from petid.ui.tabs.models import ModelsTab
from petid.ui.tabs.species import SpeciesTab
from petid.ui.workspace import Workspace

THEME = gr.themes.Default(
    primary_hue="teal",
    neutral_hue="stone",
    radius_size="lg",
    font=["system-ui", "sans-serif"],  # the device's own, so that none is fetched
    font_mono=["ui-monospace", "monospace"],
).set(
    body_text_color_subdued="*neutral_500",
    button_primary_background_fill="*primary_700",
    button_primary_background_fill_dark="*primary_700",
    button_primary_background_fill_hover="*primary_800",
    button_primary_background_fill_hover_dark="*primary_600",
    checkbox_border_radius="4px",
    color_accent="*primary_600",
)


def build_app(workspace: Workspace) -> gr.Blocks:
    with gr.Blocks(title="petid", analytics_enabled=False) as blocks:
        panel("masthead", value=render("masthead"))
        downloads, seen = Downloads(workspace.scratch.shared), gr.State(Seen())
        with gr.Tabs() as tabs:
            page = Page(workspace, blocks.load, tabs, downloads, seen)
            identify, enrol, gallery = IdentifyTab(page), EnrolTab(page), GalleryTab(page)
            CompareTab(page)
            audit = AuditTab(page)
            SpeciesTab(page)
            ModelsTab(page)
        enrol.take_photos_on(identify.result.enrol_new, identify.intake)
        for source in (identify.result, gallery.screen):
            enrol.open_on(source.start_enrolling)
        identify.open_on(gallery.screen.find_samples)
        for source in (identify.result, audit.result):
            gallery.open_on(source.open_record)
        add_endpoints(workspace)
    return blocks.queue(default_concurrency_limit=4)
