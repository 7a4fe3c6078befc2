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

    @property
    def dog_id(self) -> str:
        return self.pet_id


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
class Derived:
    """What a model made of one photo; the gallery does not look inside."""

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
    """What an archive brought. `dogs_present` were in the gallery already."""

    dogs_added: int
    photos_added: int
    dogs_present: int
    dogs_updated: int = 0  # of those present
    clashes: tuple[Clash, ...] = ()  # ours were kept
    removals: tuple[Reason, ...] = ()  # what was erased there, and was still here
    erased: tuple[Reason, ...] = ()  # what was erased here, and was not brought back
    removed: bool = False  # whether the removals were applied
