"""Gallery: find, edit, merge and delete records."""

from dataclasses import dataclass, fields, replace

import gradio as gr

from petid.errors import GalleryError
from petid.store.records import Record
from petid.ui.events import Event, any_of, listen, tell
from petid.ui.intake import Intake, Seen, Uploads
from petid.ui.page import Page
from petid.ui.paging import Paging
from petid.ui.panel import panel, showing_errors
from petid.ui.render import render
from petid.ui.saving import save
from petid.ui.tabs.archive import ArchiveSection

PAGE_SIZE = 24
_MERGE_CHOICES = 8


@dataclass(frozen=True)
class View:
    """Where a visitor is. It decides what is drawn, never which dog a click changes."""

    search: str = ""
    page: int = 0
    dog: str = ""  # the open record
    other: str = ""  # the record about to be merged into it
    other_search: str | None = None


class GalleryTab:
    def __init__(self, page: Page) -> None:
        self._page, self._registry = page, page.workspace.registry
        self._gallery = page.workspace.gallery
        with gr.Tab("Gallery", id="gallery") as tab:
            self._view = view = gr.State(View())
            search = gr.Textbox(
                label="Search",
                placeholder="Search names, microchips, owners, notes",
                container=False,
                max_lines=1,
                elem_id="gallery-search",
            )
            self.screen = screen = panel(
                "gallery",
                *("turn_page", "open_record", "save_record", "remove_photo", "remove_dog"),
                *("find_other", "merge", "unmerge", "start_enrolling", "find_samples"),
            )
            with gr.Row(visible=False) as adding:
                with gr.Column(min_width=280):
                    intake = Intake("record-photos", "Add photos to this record")
                with gr.Column(min_width=280):
                    self._crops = crops = panel("record-crops", "add_photos")
            archive = ArchiveSection(page)
        self._files, self._drawn = intake.files, [view, screen, adding, intake.files]
        self._adding = adding
        listen(tab.select, self._refresh, [view], self._drawn)
        listen(archive.imported, self._refresh, [view], self._drawn)
        listen(any_of(search.input), self._search, [view, search], self._drawn)
        for event, handler in (
            (screen.turn_page, self._turn_page),
            (screen.open_record, self._open),
            (screen.save_record, self._edit),
            (screen.remove_photo, self._remove_photo),
            (screen.remove_dog, self._remove),
            (screen.find_other, self._find_other),
            (screen.merge, self._merge),
            (screen.unmerge, self._unmerge),
        ):
            listen(event, handler, [view], self._drawn)
        photos = [view, page.seen, *intake.inputs]
        listen(any_of(*intake.changes), showing_errors(self._new_crops), photos, [crops], crops)
        listen(crops.add_photos, self._add_photos, photos, [*self._drawn, crops], crops)

    def open_on(self, event: Event) -> None:
        def come_here(view: View, event: gr.EventData) -> dict:
            return self._open(view, event) | {self._page.tabs: gr.Tabs(selected="gallery")}

        listen(event, come_here, [self._view], [*self._drawn, self._page.tabs])

    def _go(self, old: View, new: View) -> dict:
        with self._gallery.snapshot():
            html = self._record(new) if new.dog else self._list(new)
        updates = {
            self._view: new,
            self.screen: html,
            self._adding: gr.Row(visible=bool(new.dog and not new.other)),
        }
        # Photos meant for one dog must not follow the visitor to another.
        return updates if new.dog == old.dog else updates | {self._files: None}

    def _list(self, view: View) -> str:
        found = self._gallery.count(view.search)
        paging = Paging.of(view.page, found, PAGE_SIZE)
        dogs = self._gallery.dogs(view.search, paging.start, PAGE_SIZE)
        return render(
            "dogs", gallery=self._gallery, dogs=dogs, found=found, search=view.search, paging=paging
        )

    def _record(self, view: View) -> str:
        gallery, dog = self._gallery, self._gallery.dog(view.dog)
        if view.other:
            return render("merge", gallery=gallery, dog=dog, other=gallery.dog(view.other))
        others = None
        if view.other_search is not None:
            found = gallery.dogs(view.other_search, limit=_MERGE_CHOICES + 1)
            others = [other for other in found if other.id != dog.id][:_MERGE_CHOICES]
        return render("record", gallery=gallery, dog=dog, others=others, view=view)

    def _show(self, view: View, dog: str = "", other: str = "") -> dict:
        return self._go(view, View(view.search, view.page, dog, other))

    def _refresh(self, view: View) -> dict:
        try:
            return self._go(view, view)
        except GalleryError:  # someone has removed the open record
            return self._show(view)

    def _search(self, view: View, text: str) -> dict:
        return self._go(view, View(text.strip()))

    def _turn_page(self, view: View, event: gr.EventData) -> dict:
        return self._go(view, View(view.search, int(event.page)))

    def _open(self, view: View, event: gr.EventData) -> dict:
        return self._show(view, event.dog, event.other)

    def _edit(self, view: View, event: gr.EventData) -> dict:
        # Only what was typed here is saved, so that a colleague's other edits stand.
        names = [field.name for field in fields(Record) if field.name in event.typed]
        dog = self._gallery.edit(event.dog, **{name: event.typed[name].strip() for name in names})
        tell(f"Saved {dog.name}.")
        return self._show(view, dog.id)

    def _remove_photo(self, view: View, event: gr.EventData) -> dict:
        self._gallery.remove_photo(int(event.photo))
        tell("Removed the photo.")
        return self._show(view, event.dog)

    def _remove(self, view: View, event: gr.EventData) -> dict:
        dog = self._gallery.dog(event.dog)
        self._gallery.remove(dog.id)
        tell(f"Deleted {dog.name} ({dog.id}).")
        return self._show(view)

    def _find_other(self, view: View, event: gr.EventData) -> dict:
        wanted = event.typed.get("search", view.other_search or "").strip()
        return self._go(view, replace(view, dog=event.dog, other_search=wanted))

    def _merge(self, view: View, event: gr.EventData) -> dict:
        dog = self._gallery.merge(event.dog, event.other)
        tell(f"Merged the two records into {dog.name} ({dog.id}).")
        return self._show(view, dog.id)

    def _unmerge(self, view: View, event: gr.EventData) -> dict:
        dog = self._gallery.unmerge(event.dog)
        tell(f"{dog.name} ({dog.id}) is a separate record again.")
        return self._show(view, event.dog)

    def _new_crops(self, view: View, seen: Seen, uploads: Uploads, cropped: bool) -> str:
        captures = seen.captures(self._registry, uploads, cropped)
        dog = self._gallery.dog(view.dog) if view.dog else None
        return render("crops", captures=captures, dog=dog)

    def _add_photos(
        self, view: View, seen: Seen, uploads: Uploads, cropped: bool, event: gr.EventData
    ) -> dict:
        captures = seen.captures(self._registry, uploads, cropped)
        dog = self._gallery.dog(event.dog)
        if question := save(self._registry, captures, dog, event.consent):
            return {self._crops: render("crops", captures=captures, question=question)}
        return self._show(view, dog.id) | {self._files: None}
