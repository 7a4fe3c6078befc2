"""Which enrolled pet is this? The nose decides where it can; looks shortlist the rest."""

from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import replace

from petid.errors import InputError
from petid.matching.verdict import Limits
from petid.parallel import map_chunks
from petid.progress import Progress
from petid.reasons import Reason
from petid.registry import agreement, looks_search
from petid.registry.capture import LOOKS_ONLY, Capture, Numbered
from petid.registry.choosing import NO_HINT, Hint
from petid.registry.clips import by_file
from petid.registry.context import GalleryContext
from petid.registry.gallery_index import GalleryIndex
from petid.registry.looks_index import EnrolledLooks
from petid.registry.nose_search import by_nose, without_remarks
from petid.registry.results import Candidate, Match
from petid.registry.reuse import find_original_by_looks

_FUSED = 20  # candidates of each trait from which a shortlist is drawn
_WHOLE_CAT = Reason("no_cat", "no cat found: a cat goes by its looks, so show its head and coat")
_UNSURE_SPECIES = Reason(
    "unsure_species", "not sure whether this is a cat or a dog: say which, or show its head"
)


def _by_looks_alone(species: str, has_noses: bool) -> Reason:
    step = "photograph its nose, or" if has_noses else "compare the photos, and"
    sentence = "by looks, which cannot name a {species}: {step} scan for a chip"
    return Reason("by_looks", sentence, species=species, step=step)


def _fused(
    match: Match, by_looks: Sequence[Candidate], with_looks: Container[str]
) -> list[Candidate]:
    """Those whose ridges agree, then the rest by reciprocal rank fusion. A nose that shows little
    likeness counts only for a dog that is known by nothing else.
    """
    assert match.limits
    likely = [each for each in match.candidates if each.score >= match.limits.unknown]
    noses = [c for c in match.candidates if c in likely or c.pet.id not in with_looks]
    weights: defaultdict[str, float] = defaultdict(float)
    listed: dict[str, Candidate] = {}
    for ranked in (by_looks, noses):
        for place, candidate in enumerate(ranked, start=1):
            weights[candidate.pet.id] += 1 / place
            listed.setdefault(candidate.pet.id, candidate)
    agreeing = {each.pet.id: each for each in likely if each.on_skin}
    rest = [pet_id for pet_id in listed if pet_id not in agreeing]
    return [*agreeing.values(), *(listed[i] for i in sorted(rest, key=lambda i: -weights[i]))]


class _Search:
    """For photos of one pet, in the gallery at one moment."""

    def __init__(
        self,
        context: GalleryContext,
        noses: GalleryIndex | None,
        looks: Mapping[str, EnrolledLooks],
        captures: Sequence[Capture],
    ) -> None:
        self._context, self._noses, self._looks = context, noses, looks
        self._captures, self._species = captures, looks_search.species_of(captures)
        self._dogs_with_looks = looks["dog"].numbers if "dog" in looks else {}
        self._shortlist: list[Candidate] = []
        self._searched = {self._species}
        self._used_looks = False

    def _without_a_nose(self) -> set[str]:
        """The pets that it may be, and that no nose can be compared with."""
        by_looks = [self._looks[kind].pet_ids for kind in self._searched & self._looks.keys()]
        by_looks += [[each.pet.id] for each in self._shortlist if not each.dog]
        if not by_looks:
            return set()
        return set[str]().union(*by_looks).difference(self._noses.dog_ids if self._noses else ())

    def _without_looks(self) -> int:
        if self._species != "dog" or not self._noses:
            return 0
        return sum(dog_id not in self._dogs_with_looks for dog_id in self._noses.dog_ids)

    def _has_nobody_to_compare(self) -> bool:
        return self._species not in self._looks and not (self._species == "dog" and self._noses)

    def _need_looks(self, matches: Sequence[Match]) -> bool:
        def is_settled(match: Match) -> bool:
            # A dog may have been enrolled as a cat, by a mistake of the recogniser's.
            is_open = match.capture.is_disputed or "cat" in self._looks
            ruled_out = match.verdict == "unknown" and not (is_open or self._without_a_nose())
            return match.capture.nose_usable and (match.verdict == "match" or ruled_out)

        return any(each.capture.in_view.subjects and not is_settled(each) for each in matches)

    def matches(self, rate: float, top: int) -> list[Match]:
        context, captures, extractor = self._context, self._captures, self._context.extractor
        noses = None if self._species == "cat" else self._noses
        if noses and ("dog" not in self._looks or self._without_looks()):
            # For those dogs even a small nose is better than nothing.
            captures = extractor.with_prints(captures)
        may_fuse = self._looks and any(each.in_view.subjects for each in captures)
        matches = by_nose(context, noses, captures, rate, max(top, _FUSED) if may_fuse else top)
        if self._looks and self._need_looks(matches):
            captures, self._used_looks = list(map(extractor.with_looks, captures)), True
            self._searched = looks_search.species_searched(captures)
            self._shortlist = looks_search.lookalikes(
                context, self._looks, captures, max(top, _FUSED)
            )
            matches = [replace(m, capture=c) for m, c in zip(matches, captures, strict=True)]
        mixed = agreement.mixed_species(context, captures, self._species)
        return [self._finished(self._answered(match), mixed, top) for match in matches]

    def _answered(self, match: Match) -> Match:
        capture = match.capture
        if match.verdict in ("match", "error"):
            return match
        if capture.nose_usable and self._species != "cat":
            return self._with_a_nose(match)
        if capture.in_view.subjects and self._shortlist:
            return self._by_looks(match)
        species = self._species
        if capture.usable and self._has_nobody_to_compare():
            if (self._looks or self._noses) and not capture.surely_shows(species):
                return replace(match, verdict="retake", candidates=(), reasons=(_UNSURE_SPECIES,))
            sentence = "no {species} is enrolled yet"
            if self._context.gallery.count(species=species):
                sentence = "no enrolled {species} has a photo to compare with"
            empty = Reason("empty_gallery", sentence, species=species)
            return replace(match, verdict="unknown", candidates=(), reasons=(empty,))
        if species == "cat" and not capture.in_view.sightings:
            return replace(match, verdict="retake", reasons=(_WHOLE_CAT,))
        by_its_nose = capture.print or (species == "dog" and capture.in_view.subjects)
        if by_its_nose or not (self._looks or capture.in_view.sightings):
            return match
        return replace(match, reasons=capture.advice)

    def _with_a_nose(self, match: Match) -> Match:
        if match.verdict == "unknown":
            if not (uncompared := self._without_a_nose()):
                return match
            sentence = "no enrolled nose matches, but {count} enrolled by looks alone: {step}"
            count = f"{len(uncompared)} pets are" if len(uncompared) > 1 else "1 pet is"
            offered = [each for each in self._shortlist if each.pet.id in uncompared]
            step = "compare the photos" if offered else "add a photo of the whole dog"
            remark = Reason("enrolled_by_looks", sentence, count=count, step=step)
            return replace(
                match,
                verdict="review",
                candidates=tuple(offered) or match.candidates,
                reasons=(*without_remarks(match), remark),
            )
        if not self._shortlist:
            return match
        candidates = tuple(_fused(match, self._shortlist, self._dogs_with_looks))
        reasons = match.reasons + (_by_looks_alone("dog", True),) * (match.verdict == "retake")
        return replace(match, verdict="review", candidates=candidates, reasons=reasons)

    def _by_looks(self, match: Match) -> Match:
        reasons = [each for each in match.capture.advice if each != LOOKS_ONLY]
        reasons.append(_by_looks_alone(self._species, self._species == "dog" and bool(self._noses)))
        candidates = tuple(self._shortlist)
        if count := self._without_looks():
            sentence = "dogs that are enrolled by their nose alone need a close-up of it: {count}"
            reasons.append(Reason("enrolled_by_nose", sentence, count=count))
            if match.candidates:  # by a nose that is too small to name a dog
                candidates = tuple(_fused(match, self._shortlist, self._dogs_with_looks))
        return replace(match, verdict="review", candidates=candidates, reasons=tuple(reasons))

    def _finished(self, match: Match, mixed: Sequence[Capture], top: int) -> Match:
        """With all that is to be said of the photo, whatever the verdict."""
        capture, candidates, copy_of = match.capture, match.candidates[:top], match.copy_of
        before: tuple[Reason, ...] = ()
        if capture.in_view.sightings and not any(r.code == "reused_photo" for r in match.reasons):
            # Looks that only some callers have had described must not change the answer.
            seen = capture if self._used_looks else replace(capture, looks=())
            copy_of, before = find_original_by_looks(self._context, self._looks, seen)
        if names := tuple(each.photo for each in mixed):
            sentence = "the photos seem to show a cat and a dog: unlike the rest is {names}"
            before += (Reason("photos_disagree", sentence, photos=names, names=", ".join(names)),)
        after = []
        if match.verdict == "review":
            sentence = "{pet} is enrolled as a {species}, but looks like it"
            after = [
                Reason("other_species", sentence, pet=each.pet.id, species=each.pet.species)
                for each in candidates
                if each.pet.species not in self._searched
            ]
        reasons = tuple(dict.fromkeys((*before, *capture.in_view.remarks, *match.reasons, *after)))
        species = self._species if capture.in_view.sightings or capture.hint.species else ""
        return replace(
            match, candidates=candidates, reasons=reasons, copy_of=copy_of, species=species
        )


def identify(
    context: GalleryContext, captures: Sequence[Capture], rate: float, top: int
) -> list[Match]:
    """A result for each of these photos and videos, which are said to show one pet."""
    with context.reading() as noses:
        looks = context.looks_cache.current()
        return by_file(
            captures, lambda each: _Search(context, noses, looks, each).matches(rate, top)
        )


def match_photos(
    context: GalleryContext,
    photos: Sequence[Numbered],
    cropped: bool,
    together: bool,
    rate: float,
    top: int,
    progress: Progress,
    hint: Hint = NO_HINT,
) -> Iterator[Match]:
    if top < 1:
        raise InputError(f"at least 1 candidate must be asked for, not {top}")
    Limits.of(context.space.thresholds, 1, rate)  # a bad rate fails before any work

    def capture(chunk: Sequence[Numbered]) -> list[Capture]:
        return context.extractor.capture(chunk, cropped, hint=hint, looks="find")

    if together:
        captures = list(map_chunks(capture, photos, "Matching", progress))
        return iter(identify(context, captures, rate, top))
    return map_chunks(
        lambda chunk: [identify(context, [each], rate, top)[0] for each in capture(chunk)],
        photos,
        "Matching",
        progress,
    )
