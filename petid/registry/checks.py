"""What every change to a record is checked for, whichever way it arrives."""

import hashlib
from collections.abc import Iterable, Sequence

from petid.datasets.identifiers import is_rounded, iso_date, microchip_key, ref_key, unwrapped
from petid.errors import DoubtError, GalleryError
from petid.reasons import Reason
from petid.registry.results import Candidate
from petid.store.gallery import Gallery
from petid.store.records import DETAIL, SPECIES, STATUSES, Pet, Values, caption, check_text

_CHOICES = {"species": SPECIES, "status": STATUSES}


def tidied(values: Values, pet: Pet | None = None) -> Values:
    """The values as they are stored, with details under the headings that `pet` has for them."""
    check_text(values)
    headings = {key.casefold(): key for key in (pet.values if pet else ())}
    found = {}
    for key, text in values.items():
        if key.startswith(DETAIL):
            if not (heading := caption(key).strip()):
                raise GalleryError(Reason("no_heading", "a detail has no heading; give it one"))
            key = DETAIL + heading
        known = key if pet and key in pet.values else headings.get(key.casefold(), key)
        found[known] = _tidy(key, text) if text.strip() else ""
    return found


def _tidy(key: str, text: str) -> str:
    if key in ("microchip", "ref"):
        if is_rounded(text := unwrapped(text)):
            sentence = (
                "the {field} {text} is a number that a spreadsheet has rounded or reformatted; "
                "copy it from a cell formatted as Text"
            )
            raise GalleryError(Reason("rounded_number", sentence, field=key, text=text))
        return text if (microchip_key if key == "microchip" else ref_key)(text) else ""
    if key in _CHOICES:
        if (choice := text.strip().lower()) not in _CHOICES[key]:
            sentence = "the {field} is one of {choices}, not {text!r}"
            choices = ", ".join(_CHOICES[key])
            raise GalleryError(
                Reason("bad_choice", sentence, field=key, choices=choices, text=text)
            )
        return choice
    if key == "status_date":
        if not (day := iso_date(text)):
            sentence = "{text!r} is not a date in the form 2026-01-31"
            raise GalleryError(Reason("bad_date", sentence, text=text))
        return day
    return text


def about(code: str, sentence: str, pet: Pet, **fields: object) -> Reason:
    """A reason whose sentence may speak of {pet}."""
    return Reason(code, sentence, pet=pet.label, pet_id=pet.id, **fields)


def agree(key: str, first: str, second: str) -> bool:
    """Whether two texts are one value of this field."""
    plain = {"microchip": microchip_key, "ref": ref_key}.get(key, str)
    return plain(first) == plain(second)


def refuse_taken_ref(gallery: Gallery, ref: str, pet: Pet | None) -> None:
    if (other := gallery.with_ref(ref)) and not (pet and other.id == pet.id):
        sentence = "the ref {ref} is {pet}'s; each pet needs its own"
        raise GalleryError(about("ref_taken", sentence, other, ref=ref))


def chip_doubts(gallery: Gallery, microchip: str, pet: Pet | None) -> list[Reason]:
    return [
        about("chip_taken", "microchip {microchip} is {pet}'s", other, microchip=microchip)
        for other in gallery.with_microchip(microchip)
        if not pet or other.id != pet.id
    ]


def question(
    doubts: Sequence[Reason],
    consent: str,
    subject: Iterable[object],
    outcome: str = "changed",
    likely: Sequence[Candidate] = (),
) -> None:
    """Stop for the doubts, unless `consent` was given to these very doubts about this subject."""
    needed = hashlib.sha256(repr([*subject, *doubts]).encode()).hexdigest()[:16]
    if doubts and consent != needed:
        code, listed = f"doubts_not_{outcome}", "; ".join(doubts)
        reason = Reason(code, f"nothing was {outcome}: {{doubts}}", doubts=listed)
        raise DoubtError(reason, doubts, needed, likely)
