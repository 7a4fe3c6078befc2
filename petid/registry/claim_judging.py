"""Is this the pet on the policy? And is it another enrolled pet, or an enrolled photo?"""

from dataclasses import replace

from petid.errors import GalleryError, UnavailableError
from petid.matching.scorer import score_pair
from petid.matching.verdict import Limits
from petid.reasons import Reason
from petid.registry.capture import Capture, stored_prints
from petid.registry.claim_results import Check, Claim, Grounds, Remark
from petid.registry.context import GalleryContext
from petid.registry.matching import identify
from petid.registry.results import Match
from petid.store.records import Pet, Photo

_MOST_PHOTOS = 12  # of the pet, the latest
_CANDIDATES = 5
_CAT = Remark("cat", "the pet is a cat, and a nose print can tell only dogs apart")
_NO_PHOTO = Remark("no_enrolled_photo", "the pet has no enrolled photo to compare with")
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
    clear = any(pair.clear for pair in pairs) and not capture.advice
    verdict = limits.compare(
        best.score, on_skin=best.agreement.holds and capture.usable, clear=clear
    )
    remarks = check.remarks
    if verdict != "same" and not remarks:
        unsure = _UNCLEAR if best.score < limits.unknown else _NOT_SURE
        remarks = (_DIFFERENT if verdict == "different" else unsure,)
    grounds = replace(check.grounds, photo_sha256=photo.sha256)
    return replace(
        check, verdict=verdict, score=round(best.score, 3), remarks=remarks, grounds=grounds
    )


def _other_pets(match: Match, pet: Pet) -> list[Remark]:
    """Each that `match` would name, were it the only one: a dog may be on two policies."""
    return [
        Remark("other_pet", "the nose print matches another enrolled pet,", each.dog.id)
        for each in match.candidates
        if each.dog.id != pet.id
        and match.capture.usable
        and match.limits
        and each.score >= match.limits.match
        and each.agreement
        and each.agreement.holds
    ]


def _with_the_gallery(context: GalleryContext, capture: Capture, check: Check) -> Check:
    assert check.pet and check.grounds
    [match] = identify(context, [capture], check.grounds.limits.false_match_rate, _CANDIDATES)
    remarks = (*_other_pets(match, check.pet), *check.remarks)
    if not (original := next(iter(context.gallery.with_digest(capture.sha256)), match.copy_of)):
        return replace(check, remarks=remarks)
    kind = next((each.fields["kind"] for each in match.reasons if "kind" in each.fields), "copy")
    text = f"reused photo: a {kind} of {original.source}, enrolled for"
    reuse = Remark("reused_photo", text, original.pet_id)
    return replace(check, reused=original.source, remarks=(reuse, *remarks))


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
        photos = gallery.photos(pet.id)[-_MOST_PHOTOS:]
        # Each further photo of the pet is another chance for a stranger.
        limits = Limits.of(context.space.thresholds, len(photos), rate)
        figures = dict(model.card.figures)
        grounds = Grounds(model.card.fingerprint, model.threshold_fingerprint, figures, limits)
        advice = tuple(Remark(each.code, str(each)) for each in capture.advice)
        check = Check(capture.photo, claim.case.strip(), "inconclusive", pet, remarks=advice)
        check = replace(check, sha256=capture.sha256, grounds=grounds)
        if pet.species == "cat" or not photos:
            check = replace(check, remarks=(_CAT if pet.species == "cat" else _NO_PHOTO,))
        elif capture.print:
            check = _against_the_pet(context, capture, check, photos)
        return _with_the_gallery(context, capture, check)
