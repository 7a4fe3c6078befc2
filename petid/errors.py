"""Every error that petid raises on purpose. A message is one line: the cause, then the remedy."""

from collections.abc import Sequence
from typing import Any

from petid.reasons import Reason


class PetidError(Exception):
    """Base of the errors that a user can act on."""

    @property
    def reason(self) -> Reason:
        """The message as a code with fields; "error" if it has no code of its own."""
        message = self.args[0] if self.args else ""
        return message if isinstance(message, Reason) else Reason("error", str(self))


class InputError(PetidError):
    """A path, option or data set cannot be used."""


class PhotoError(PetidError):
    """One photo cannot be read."""


class TableError(InputError):
    """A table is unreadable or ambiguous."""


class OutputError(PetidError):
    """A result cannot be written."""


class ModelError(PetidError):
    """A model is missing, damaged or made for another task."""


class GalleryError(PetidError):
    """The gallery cannot be opened or changed as asked."""


class UnavailableError(GalleryError):
    """The database cannot be reached, read or written just now."""


class StaleError(GalleryError):
    """A record has changed since it was shown. `pet` is the fresh one, or None if it is erased."""

    def __init__(self, reason: Reason, pet: Any = None) -> None:
        super().__init__(reason)
        self.pet = pet


class ClashError(GalleryError):
    """Someone else has changed the same fields. `pet` is the record as it stands."""

    def __init__(self, reason: Reason, pet: Any = None, clashes: Sequence[Any] = ()) -> None:
        super().__init__(reason)
        self.pet, self.clashes = pet, tuple(clashes)


class EnrolmentError(GalleryError):
    """An enrolment would put photos under the wrong dog, or has no usable photo."""


class DoubtError(EnrolmentError):
    """A change needs a second thought. The same call with this `consent` goes ahead."""

    def __init__(
        self,
        reason: Reason,
        doubts: Sequence[Reason] = (),
        consent: str = "",
        likely: Sequence[Any] = (),
    ) -> None:
        super().__init__(reason)
        self.doubts, self.consent, self.likely = tuple(doubts), consent, tuple(likely)


class TrainingError(PetidError):
    """Training cannot start or go on."""
