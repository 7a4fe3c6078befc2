"""What the routes take: photos, text of a bounded length, and an idempotency key."""

import hashlib
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import cycle, groupby
from typing import Annotated, Any, Literal

from fastapi import Depends, Form, Header, HTTPException, Request, UploadFile
from pydantic import BaseModel, ConfigDict, Field

from petid.errors import InputError
from petid.registry.capture import Capture
from petid.registry.registry import Registry
from petid.server.refusals import own_path
from petid.store import idempotency
from petid.store.idempotency import Outcome
from petid.ui.uploads import MOST_PHOTOS
from petid.ui.visits import Visit

MOST_SCORED = 100
Short = Annotated[str, Field(max_length=200)]  # PostgreSQL indexes no key beyond 2,700 bytes
Long = Annotated[str, Field(max_length=20_000)]
Rate = Annotated[float, Field(gt=0, le=0.2, description="The share of strangers that may be named")]
Species = Literal["dog", "cat"]
AS_FORM = Form(media_type="multipart/form-data")


class Strict(BaseModel):
    """A misspelt field is refused, or what it held would be lost unnoticed."""

    model_config = ConfigDict(extra="forbid")


class Photos(Strict):
    photos: list[UploadFile] = Field(min_length=1)


class Noses(Photos):
    cropped: bool = Field(False, description="The photos are nose crops already")


class Pointing(Strict):
    which: list[Annotated[int, Field(ge=0, le=99)]] = Field(
        [],
        description="Where several pets are in view: which, from 1 on the left, or 0 for no say. "
        "One for all the photos, or one for each",
    )


@dataclass(frozen=True)
class Upload:
    name: str
    content: bytes


def read_uploads(files: Sequence[UploadFile], most: int = MOST_PHOTOS) -> list[Upload]:
    if len(files) > most:
        raise HTTPException(413, f"these are {len(files)} photos; send up to {most} at a time")
    return [
        Upload(
            re.split(r"[/\\]", each.filename or "")[-1][-255:] or f"photo {at}", each.file.read()
        )
        for at, each in enumerate(files, start=1)
    ]


def capture(
    registry: Registry,
    uploads: Sequence[Upload],
    cropped: bool,
    always: bool = False,
    *,
    species: str = "",
    which: Sequence[int] = (),
) -> list[Capture]:
    if len(which) not in (0, 1, len(uploads)):
        raise InputError(f"send `which` once, or once for each photo, not {len(which)} times")
    if not uploads:
        return []
    registry.prepare()  # now, and not inside a transaction
    captures: list[Capture] = []
    for number, some in groupby(zip(uploads, cycle(which or [0])), lambda pair: pair[1]):
        photos = [upload.content for upload, _ in some]
        captures += registry.capture(
            photos, cropped=cropped, always=always, species=species, which=number
        )
    return [replace(each, photo=sent.name) for each, sent in zip(captures, uploads, strict=True)]


class _Idempotency:
    def __init__(
        self,
        request: Request,
        workspace: Visit,
        idempotency_key: Annotated[
            str, Header(max_length=200, description="Sent again with this key, it acts once")
        ] = "",
    ) -> None:
        self._database, self._key = workspace.gallery.database, idempotency_key
        self._path = own_path(request.scope)

    def __call__(
        self, asked: Any, uploads: Sequence[Upload], prepare: Callable[[], Callable[[], Outcome]]
    ) -> Outcome:
        """`prepare` does the slow part while others may write, and gives the change to make."""
        if not self._key:
            return prepare()()
        files = [(each.name, hashlib.sha256(each.content).hexdigest()) for each in uploads]
        digest = hashlib.sha256(ascii([self._path, asked, files]).encode()).hexdigest()
        known = idempotency.recall(self._database, self._key, digest)
        return known or idempotency.once(self._database, self._key, digest, prepare())


Once = Annotated[_Idempotency, Depends()]
