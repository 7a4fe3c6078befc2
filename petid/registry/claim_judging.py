"""Is this the pet on the policy? And is it another enrolled pet, or an enrolled photo?"""

from dataclasses import replace

from petid.errors import GalleryError, UnavailableError
from petid.matching.scorer import score_pair
from petid.matching.verdict import Limits
from petid.reasons import Reason
from petid.registry.agreement import latest_looks, latest_noses, likeness
from petid.registry.capture import Capture, stored_prints
from petid.registry.claim_results import Check, Claim, Grounds, Remark
from petid.registry.clips import discord
from petid.registry.context import GalleryContext
from petid.registry.nose_search import by_nose
from petid.registry.results import Match
from petid.registry.reuse import find_original_by_looks
from petid.store.records import Pet, Photo

_CANDIDATES = 5
_CAT = Remark("cat", "the pet is a cat, and a nose print can tell only dogs apart")
_NO_PHOTO = Remark("no_enrolled_photo", "the pet has no enrolled photo to compare with")
_NO_NOSE = Remark("no_enrolled_nose", "the pet is enrolled by its looks alone, with no nose print")
_ALIKE = Remark("looks_alike", "it looks like the pet, which alone settles nothing")
_UNCLEAR = Remark("cannot_rule_out", "no match found, but too few ridges show to rule the pet out")
_NOT_SURE = Remark("not_sure", "some likeness, but not enough to be sure; ask for a closer photo")
_DIFFERENT = Remark("no_match", "the nose print is unlike the pet's")


def _against_the_pet(
    context: GalleryContext, capture: Capture, check: Check, photos: list[Photo]
) -> Check:
    """Pair by pair, as `verify` does, so that no other record has a say in the verdict."""
    assert capture.print and check.grounds
    prints = stored_prints(context.gallery, [photo.id for photo in photos])
    pairs = [score_pair(context.space, capture.print, each) for each in prints]
    limits = check.grounds.limits
    best, photo = max(
        zip(pairs, photos, strict=True),
        key=lambda both: (both[0].agreement.holds and both[0].score >= limits.match, both[0].score),
    )
    # Among several pets, the one on the policy may be another than the one that was taken.
    clear = any(p.clear for p in pairs) and not (check.remarks or capture.in_view.remarks)
    verdict = limits.compare(
        best.score, on_skin=best.agreement.holds and capture.nose_usable, clear=clear
    )
    remarks = check.remarks
    if verdict != "same" and not remarks:
        unsure = _UNCLEAR if best.score < limits.unknown else _NOT_SURE
        remarks = (_DIFFERENT if verdict == "different" else unsure,)
    grounds = replace(check.grounds, photo_sha256=photo.sha256)
    return replace(
        check, verdict=verdict, score=round(best.score, 3), remarks=remarks, grounds=grounds
    )


def _by_looks(context: GalleryContext, capture: Capture, pet: Pet) -> list[Remark]:
    """What an analyst would see at a glance. None of it moves the verdict."""
    remarks = [Remark(each.code, str(each)) for each in capture.in_view.remarks]
    known = latest_looks(context, pet) if capture.looks else []
    if any(likeness(each, known) >= context.looks_thresholds.alike for each in capture.looks):
        remarks.append(_ALIKE)
    elif capture.sighting and capture.recognised != pet.species:
        text = f"the photo seems to show a {capture.recognised}, and the pet is a {pet.species}"
        remarks.append(Remark("other_species", text))
    return remarks


def _other_pets(match: Match, pet: Pet) -> list[Remark]:
    """Each that `match` would name, were it the only one: a dog may be on two policies."""
    return [
        Remark("other_pet", "the nose print matches another enrolled pet,", each.pet.id)
        for each in match.candidates
        if each.pet.id != pet.id
        and match.capture.nose_usable
        and match.limits
        and match.limits.compare(each.score, on_skin=each.on_skin, clear=False) == "same"
    ]


def _with_the_gallery(context: GalleryContext, capture: Capture, check: Check) -> Check:
    assert check.pet and check.grounds
    rate, enrolled = check.grounds.limits.false_match_rate, context.index_cache.current()
    [match] = by_nose(context, enrolled, [capture], rate, _CANDIDATES)
    if not match.copy_of:
        copy_of, reuse = find_original_by_looks(context, context.looks_cache.current(), capture)
        match = replace(match, copy_of=copy_of, reasons=reuse)
    remarks = (*_other_pets(match, check.pet), *check.remarks)
    if not (original := next(iter(context.gallery.with_digest(capture.sha256)), match.copy_of)):
        return replace(check, remarks=remarks)
    kind = next((each.fields["kind"] for each in match.reasons if "kind" in each.fields), "copy")
    text = f"reused photo: a {kind} of {original.source}, enrolled for"
    remark = Remark("reused_photo", text, original.pet_id)
    return replace(check, reused=original.source, remarks=(remark, *remarks))


def _failed(photo: str, claim: Claim, reason: Reason) -> Check:
    return Check(photo, claim.case.strip(), "error", remarks=(Remark(reason.code, str(reason)),))


def judge(context: GalleryContext, claim: Claim, capture: Capture, rate: float) -> Check:
    """All but whether an earlier claim had the photo."""
    gallery, model = context.gallery, context.model
    if capture.problem and capture.problem.code == "bad_row":
        return _failed(capture.photo, claim, capture.problem)
    with context.reading():
        try:
            pet = gallery.find(claim.pet)
        except UnavailableError:
            raise
        except GalleryError as error:
            return _failed(capture.photo, claim, error.reason)
        if capture.failed:
            return replace(_failed(capture.photo, claim, capture.advice[0]), pet=pet)
        photos = latest_noses(gallery, pet)
        # Each further photo of the pet is another chance for a stranger.
        limits = Limits.of(context.space.thresholds, len(photos), rate)
        figures = dict(model.card.figures)
        grounds = Grounds(model.card.fingerprint, model.threshold_fingerprint, figures, limits)
        faults = (*capture.nose_advice, *discord(context.space, capture))
        advice = tuple(Remark(each.code, str(each)) for each in faults)
        check = Check(capture.photo, claim.case.strip(), "inconclusive", pet, remarks=advice)
        check = replace(check, sha256=capture.sha256, grounds=grounds)
        if pet.species == "cat" or not photos:
            lacking = _NO_NOSE if pet.photos else _NO_PHOTO
            check = replace(check, remarks=(_CAT if pet.species == "cat" else lacking,))
        elif capture.print:
            check = _against_the_pet(context, capture, check, photos)
        if check.verdict == "inconclusive" and context.looks_cache.current():
            capture = context.extractor.with_looks(capture)
        else:  # looks that only some callers have had described must not change the finding
            capture = replace(capture, looks=())
        remarks = tuple(dict.fromkeys((*check.remarks, *_by_looks(context, capture, pet))))
        check = replace(check, remarks=remarks)
        return _with_the_gallery(context, capture, check)
