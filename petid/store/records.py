"""What goes into a gallery and what comes out. Times are ISO 8601, in UTC."""

from dataclasses import dataclass

from petid.errors import GalleryError


@dataclass(frozen=True)
class Record:
    """What a person types about a dog."""

    name: str
    microchip: str = ""
    owner: str = ""
    notes: str = ""

    def __post_init__(self) -> None:
        for field, value in vars(self).items():
            if not isinstance(value, str):  # a number would already have lost its leading zeros
                raise GalleryError(f"{field} must be text, not {type(value).__name__}; quote it")
        if not self.name.strip():
            raise GalleryError("the dog's name is empty; give it one")


@dataclass(frozen=True)
class Dog:
    """An enrolled dog. Its ID never changes; its name need not be unique."""

    id: str
    name: str
    microchip: str
    owner: str
    notes: str
    photos: int
    enrolled: str

    @property
    def record(self) -> Record:
        return Record(self.name, self.microchip, self.owner, self.notes)


@dataclass(frozen=True)
class Photo:
    """A stored photo. The digest, file name and nose box are those of the user's original."""

    id: int
    dog_id: str
    sha256: str
    source: str
    box: tuple[int, int, int, int]
    added: str


@dataclass(frozen=True)
class Event:
    """One line of a dog's history."""

    when: str
    action: str
    detail: str


@dataclass(frozen=True)
class Derived:
    """What a model made of one nose crop; the gallery does not look inside."""

    features: bytes
    ridges: bytes
    signature: bytes


@dataclass(frozen=True)
class NewPhoto:
    """A photo to store. `picture` is None when the photo is itself the crop."""

    sha256: str
    source: str
    box: tuple[int, int, int, int]
    picture: bytes | None
    crop: bytes
    derived: Derived


@dataclass(frozen=True)
class Revision:
    """Counters that tell a running matcher what to load: only new photos, or everything."""

    additions: int
    rewrites: int


@dataclass(frozen=True)
class ImportSummary:
    """What an archive brought. `dogs_present` were in the gallery already."""

    dogs_added: int
    photos_added: int
    dogs_present: int
