"""Where photos come in: dropped as files, or taken with the camera."""

from dataclasses import replace
from pathlib import Path

import gradio as gr

from petid.errors import InputError
from petid.registry.capture import Capture
from petid.registry.registry import Registry
from petid.ui.events import listen, show_progress

type Uploads = list[str] | str | None
MOST_PHOTOS = 12  # of one dog at a time
_REMEMBERED = 2 * MOST_PHOTOS


def paths_of(uploads: Uploads) -> list[Path]:
    names = [uploads] if isinstance(uploads, str) else uploads or []
    paths = [Path(name) for name in dict.fromkeys(names)]
    for path in paths:
        if not path.is_file():
            raise InputError(f"{path.name} is no longer here, as uploads expire; add it again")
    return paths


class Seen:
    """One visitor's latest captures, so that no click or tab has a photo looked at again."""

    def __init__(self) -> None:
        self._captures: dict[tuple[Path, bool, str], Capture] = {}

    def captures(self, registry: Registry, uploads: Uploads, cropped: bool) -> list[Capture]:
        paths = paths_of(uploads)
        if len(paths) > MOST_PHOTOS:
            raise InputError(f"these are {len(paths)} photos; give up to {MOST_PHOTOS} of one dog")
        # An upload's path holds the hash of its content.
        keys = [(path, cropped, registry.model.card.fingerprint) for path in paths]
        known = dict(self._captures)
        if new := [key for key in keys if key not in known]:
            fresh = registry.capture(
                [key[0] for key in new], cropped=cropped, progress=show_progress
            )
            known.update(zip(new, map(under_own_name, fresh), strict=True))
        wanted = {key: known.pop(key) for key in keys}
        self._captures = dict([*known.items(), *wanted.items()][-_REMEMBERED:])
        return list(wanted.values())


def under_own_name(capture: Capture) -> Capture:
    """Named as on the visitor's machine, without the folder that it was uploaded to."""
    return replace(capture, photo=Path(capture.photo).name)


def photo_files(name: str, label: str, several: bool = True) -> gr.File:
    """A drop zone and a camera. Files pass untouched, where gr.Image would re-encode or refuse."""
    files = gr.File(
        label=label,
        file_count="multiple" if several else "single",
        elem_id=name,
        elem_classes="drop-zone",
    )
    with gr.Accordion("Use the camera", open=False):
        camera = gr.Image(
            sources=["webcam"],
            type="filepath",
            image_mode=None,
            show_label=False,
            buttons=[],
            elem_id=f"{name}-camera",
            webcam_options=gr.WebcamOptions(
                mirror=False,  # a mirrored nose is another nose
                constraints={"video": {"facingMode": "environment", "width": {"ideal": 1920}}},
            ),
        )

    def keep_shot(shot: str | None, uploads: Uploads) -> object:
        if not shot:
            return gr.skip()
        return ([*map(str, paths_of(uploads)), shot] if several else shot), None

    listen(camera.input, keep_shot, [camera, files], [files, camera])
    return files


class Intake:
    """Nose photos. Handlers take `inputs`, and run again on any of `changes`."""

    def __init__(self, name: str, label: str, several: bool = True) -> None:
        self.files = photo_files(name, label, several)
        self.cropped = gr.Checkbox(
            label="Already cropped to the nose",
            container=False,
            elem_id=f"{name}-cropped",
            elem_classes="quiet",
        )
        self.inputs = [self.files, self.cropped]
        self.changes = [self.files.change, self.cropped.change]
