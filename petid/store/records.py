"""What goes into a gallery and what comes out. Times are ISO 8601, in UTC."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from petid.errors import GalleryError
from petid.reasons import Reason

SPECIES = ("dog", "cat")
STATUSES = ("registered", "lost", "found", "reunited")
FIELDS = (
    *("name", "microchip", "owner", "notes", "ref"),
    *("species", "status", "status_date", "status_place"),
)
DEFAULTS = {"species": SPECIES[0], "status": STATUSES[0]}
DETAIL = "detail:"

type Values = dict[str, str]
"""A record's text by field. A detail's field is its heading after `DETAIL`."""


type PetBox = tuple[float, ...]
"""x0, y0, x1, y1 as shares of a picture's width and height; empty if no pet was boxed."""

NO_NOSE_BOX = (0, 0, 0, 0)


def box_text(box: PetBox) -> str:
    return " ".join(f"{share:.4f}" for share in box)


def read_box(text: str) -> PetBox:
    if box := tuple(map(float, text.split())):
        x0, y0, x1, y1 = box
        if not (0 <= x0 < x1 <= 1 and 0 <= y0 < y1 <= 1):
            raise ValueError(f"{text!r} is no box")
    return box


def flat(fields: Mapping[str, str], details: Mapping[str, str]) -> Values:
    return {**fields, **{f"{DETAIL}{heading}": text for heading, text in details.items()}}


def details_in(values: Values) -> dict[str, str]:
    return {caption(key): text for key, text in values.items() if text and key.startswith(DETAIL)}


def caption(key: str) -> str:
    """What a person calls a field: its name, or a detail's heading."""
    return key.removeprefix(DETAIL)


def check_text(values: Mapping[str, object]) -> None:
    for key, value in values.items():
        if not isinstance(value, str):  # a number would already have lost its leading zeros
            raise GalleryError(f"{caption(key)} must be text, not {type(value).__name__}; quote it")
        if key == "name" and not value.strip():
            raise GalleryError(Reason("no_name", "the name is empty; give one"))


@dataclass(frozen=True)
class Record:
    """What a person types about a pet. Empty text is a field that was not given."""

    name: str
    microchip: str = ""
    owner: str = ""
    notes: str = ""
    ref: str = ""  # the user's own ID, such as an Animal ID or a policy number
    species: str = ""
    status: str = ""
    status_date: str = ""
    status_place: str = ""
    details: Mapping[str, str] = field(default_factory=dict, hash=False)  # by heading

    def __post_init__(self) -> None:
        check_text(self.values)

    @classmethod
    def of(cls, values: Values) -> Record:
        return cls(**{key: values.get(key, "") for key in FIELDS}, details=details_in(values))

    @property
    def values(self) -> Values:
        return flat({key: getattr(self, key) for key in FIELDS}, self.details)


@dataclass(frozen=True)
class Pet:
    """An enrolled pet. Its ID never changes; its name need not be unique."""

    id: str
    name: str
    microchip: str
    owner: str
    notes: str
    photos: int
    enrolled: str
    ref: str = ""
    species: str = SPECIES[0]
    status: str = STATUSES[0]
    status_date: str = ""
    status_place: str = ""
    details: Mapping[str, str] = field(default_factory=dict, hash=False)
    version: int = field(default=0, compare=False)  # moves when its photos or merges change

    @property
    def values(self) -> Values:
        return flat({key: getattr(self, key) for key in FIELDS}, self.details)

    @property
    def record(self) -> Record:
        """The record that would enrol it again."""
        return Record.of({k: text for k, text in self.values.items() if text != DEFAULTS.get(k)})

    @property
    def public(self) -> Pet:
        """Without the fields that may tell of its owner."""
        return replace(self, owner="", notes="", details={})

    @property
    def if_dog(self) -> Pet | None:
        """For the attributes named `dog`, which never hold a cat."""
        return self if self.species == "dog" else None

    @property
    def label(self) -> str:
        return f"{self.name} ({self.id})"


Dog = Pet


@dataclass(frozen=True)
class Photo:
    """A stored photo. The digest, file name and nose box are those of the user's original."""

    id: int
    pet_id: str
    sha256: str
    source: str
    box: tuple[int, int, int, int]
    added: str
    taken: str = ""  # by the camera's clock, with its offset from UTC if it gave one
    pet_box: PetBox = ()  # of the pet whose looks were described
    species: str = field(default=SPECIES[0], compare=False)  # its record's

    @property
    def has_nose(self) -> bool:
        return self.box != NO_NOSE_BOX

    @property
    def dog_id(self) -> str:
        return self.pet_id if self.species == "dog" else ""


@dataclass(frozen=True)
class Event:
    """One line of a pet's history."""

    when: str
    action: str
    detail: str
    actor: str = ""


@dataclass(frozen=True)
class Clash:
    """A field for which the gallery holds one text, and a page or an archive brings another."""

    pet: Pet
    field: str
    ours: str
    theirs: str


@dataclass(frozen=True)
class Images:
    """What is kept of a photo. `crop` is empty without a nose; `picture` is None for a close-up."""

    crop: bytes
    picture: bytes | None
    pet_box: PetBox = ()


@dataclass(frozen=True)
class Looks:
    box: PetBox
    features: bytes


@dataclass(frozen=True)
class Derived:
    """What the models made of one photo; the gallery does not look inside.

    The first three are the nose's, and empty without one.
    """

    features: bytes = b""
    ridges: bytes = b""
    signature: bytes = b""
    looks: Looks | None = None


@dataclass(frozen=True)
class NewPhoto:
    """A photo to store. `crop` and `picture` are as in `Images`."""

    sha256: str
    source: str
    box: tuple[int, int, int, int]
    picture: bytes | None
    crop: bytes
    derived: Derived
    taken: str = ""


@dataclass(frozen=True)
class BoundModel:
    """The model that described a gallery's photos."""

    fingerprint: str  # of all that made the features
    model: str  # of the model alone, by which it is found again
    folder: str
    bundled: bool  # then the gallery follows petid's own model from release to release
    thresholds: str = ""  # their fingerprint, if it is known


@dataclass(frozen=True)
class Revision:
    """Counters that tell a running matcher what to load: only new photos, or everything."""

    additions: int
    rewrites: int


@dataclass(frozen=True)
class ImportSummary:
    """What an archive brought. Those `present` were in the gallery already."""

    dogs_added: int
    photos_added: int
    dogs_present: int
    dogs_updated: int = 0  # of those present
    clashes: tuple[Clash, ...] = ()  # ours were kept
    removals: tuple[Reason, ...] = ()  # what was erased there, and was still here
    erased: tuple[Reason, ...] = ()  # what was erased here, and was not brought back
    removed: bool = False  # whether the removals were applied
    cats_added: int = 0
    cats_present: int = 0
    cats_updated: int = 0

    @property
    def pets_added(self) -> int:
        return self.dogs_added + self.cats_added

    @property
    def pets_present(self) -> int:
        return self.dogs_present + self.cats_present

    @property
    def pets_updated(self) -> int:
        return self.dogs_updated + self.cats_updated
