"""Every error that petid raises on purpose. A message is one line: the cause, then the remedy."""


class PetidError(Exception):
    """Base of the errors that a user can act on."""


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


class EnrolmentError(GalleryError):
    """An enrolment would put photos under the wrong dog, or has no usable photo."""


class TrainingError(PetidError):
    """Training cannot start or go on."""
