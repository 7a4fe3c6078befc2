"""No wrong answer from photos as people take them, among a few dogs and in a crowd."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import petid
from petid import Registry, draw_nose
from petid.errors import EnrolmentError
from petid.media.decode import encode_jpeg, read_photo
from petid.models.folder import Model, grouped
from petid.reports.rows import MATCH_COLUMNS, match_row
from tests import spoiling
from tests.spoiling import enrol

SHARED = {1: spoiling.fenced, 2: spoiling.watermarked, 3: spoiling.in_the_same_fur}
STRANGERS = (500, 501, 502)


@pytest.fixture(scope="module", params=[6, 112], ids=["few", "crowd"])
def kennel(request, quick_nose_model, tmp_path_factory):
    """Dogs 1 to 3 were photographed with something that others will share; 0, 4 and 5 were not."""
    home = tmp_path_factory.mktemp("kennel")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PETID_HOME", str(home))
        with Registry(home / "dogs.db", model=quick_nose_model) as registry:
            for dog in range(request.param):
                enrol(registry, dog, SHARED.get(dog, spoiling.saved), (0, 1) if dog < 6 else (0,))
            yield registry


def names(matches):
    return [match.dog and match.dog.name for match in matches]


def codes(result):
    return [reason.code for reason in result.reasons]


@pytest.mark.parametrize("owner", SHARED)
def test_what_two_photos_share_names_nobody_and_hides_nobody(kennel, owner):
    photos = [SHARED[owner](draw_nose(dog, 2)) for dog in (*STRANGERS, 5, owner)]
    assert names(kennel.match(photos)) == [None, None, None, "dog5", f"dog{owner}"]


@pytest.mark.parametrize("spoil", SHARED.values())
def test_what_a_pair_shares_does_not_make_it_the_same(quick_nose_model, spoil):
    pairs = [(spoil(draw_nose(1)), spoil(draw_nose(dog, 1))) for dog in (1, *STRANGERS)]
    own, *others = petid.verify_pairs(pairs, model=quick_nose_model)
    assert own.verdict == "same"
    assert "same" not in [each.verdict for each in others]


def test_a_nose_keeps_its_name_on_a_page_and_any_way_up(kennel):
    nose = draw_nose(5, 2)
    turned = [np.rot90(nose, turns) for turns in (1, 2, 3)]
    photos = [spoiling.poster(nose), spoiling.captioned(nose), *turned]
    assert names(kennel.match(photos)) == ["dog5"] * 5


@pytest.mark.parametrize("spoil", [spoiling.blurred, spoiling.grainy, spoiling.pixelated])
def test_a_photo_with_no_ridges_rules_nobody_out(kennel, quick_nose_model, spoil):
    for match in kennel.match([spoil(draw_nose(dog, 2)) for dog in (4, 500)], cropped=True):
        assert match.verdict == "retake"
        assert set(codes(match)) & {"blurred", "no_nose"}
    pair = petid.verify(spoil(draw_nose(500)), draw_nose(4), cropped=True, model=quick_nose_model)
    assert pair.verdict == "inconclusive"


@pytest.mark.parametrize("spoil", [spoiling.fenced, spoiling.watermarked])
def test_a_partly_covered_nose_rules_nobody_out(quick_nose_model, spoil):
    card = quick_nose_model.card
    limits = card.thresholds | {"unknown_alone": 2.9}  # so that drawn strangers are under it
    model = quick_nose_model.with_card(replace(card, thresholds=limits))
    pairs = [(nose, draw_nose(4)) for nose in (draw_nose(500), spoil(draw_nose(500)))]
    bare, covered = petid.verify_pairs(pairs, model=model)
    assert (bare.verdict, covered.verdict) == ("different", "inconclusive")
    assert codes(covered) == ["cannot_rule_out"]


def test_what_is_no_dogs_nose_is_neither_ruled_out_nor_enrolled(kennel, real_photos):
    cats_nose = read_photo(real_photos / "chelsea.png")[195:295, 215:315]
    for photo in (cats_nose, spoiling.page_of_text()):
        [match] = kennel.match(photo, cropped=True)
        assert (match.verdict, codes(match)) == ("retake", ["no_nose"])
        with pytest.raises(EnrolmentError, match="no dog's nose"):
            kennel.enroll("Nobody", photo, cropped=True)


def test_a_stranger_does_not_ride_on_another_dogs_photo(kennel):
    photos = [draw_nose(4, 2), draw_nose(4, 3), draw_nose(500)]
    matches = list(kennel.match(photos, together=True))
    assert names(matches) == ["dog4", "dog4", None]
    two_dogs = list(kennel.match([*photos[:2], draw_nose(5, 2)], together=True))
    assert names(two_dogs) == ["dog4", "dog4", "dog5"]
    assert codes(two_dogs[0])[0] == "photos_disagree"
    assert two_dogs[0].reasons[0].fields["photos"] in (("photo 3",), ("photo 1", "photo 2"))
    assert "photos_disagree" not in codes(next(kennel.match(photos[:2], together=True)))


def test_a_pairs_verdict_is_its_own(quick_nose_model):
    pairs = [(draw_nose(dog), draw_nose(dog + dog % 2 * 9, 1)) for dog in range(6)]
    batch = petid.verify_pairs(pairs, model=quick_nose_model)
    for together, (first, second) in zip(batch[:2], pairs, strict=False):
        alone = petid.verify(second, first, model=quick_nose_model)
        assert (alone.verdict, alone.score) == (together.verdict, together.score)
        assert alone.prediction == alone.score != together.prediction


def test_the_evidence_lies_on_bare_skin_and_follows_the_verdict(kennel):
    nose = spoiling.fenced(draw_nose(1, 2))
    own, stranger = kennel.match([nose, spoiling.fenced(draw_nose(500))])
    evidence = kennel.evidence(own.candidates[0])
    assert (
        len(evidence.first_points) > 10 > len(kennel.evidence(stranger.candidates[0]).first_points)
    )
    for view, points in (
        (evidence.first, evidence.first_points),
        (evidence.second, evidence.second_points),
    ):
        wire = np.abs(view.astype(int) - (185, 190, 195)).max(2) < 12
        x, y = np.rint(points * len(view)).astype(int).T
        assert wire.mean() > 0.05  # it shows the photo as it was taken
        assert not wire[y, x].any()
        assert np.hypot(*(points - 0.5).T).max() < 0.55
    assert np.array_equal(own.capture.crop, nose)


@pytest.mark.parametrize("edit", spoiling.EDITS)
def test_an_edited_copy_is_flagged_and_another_photo_is_not(kennel, edit):
    copy, fresh = kennel.match([spoiling.EDITS[edit](draw_nose(4, view)) for view in (1, 2)])
    assert copy.copy_of == kennel.gallery.photos(kennel.gallery.find("dog4").id)[1]
    assert dict(zip(MATCH_COLUMNS, match_row(copy), strict=True))["reused"] == "photo 2"
    assert fresh.copy_of is None


def test_two_dogs_are_not_enrolled_as_one_and_the_audit_finds_those_that_were(quick_nose_model):
    # All drawn noses look alike, so it takes higher limits to part them than real ones.
    card = quick_nose_model.card
    limits = card.thresholds | {"unlike": 2.6, "unknown_alone": 2.6}
    with Registry(model=quick_nose_model.with_card(replace(card, thresholds=limits))) as registry:
        mixed = [draw_nose(1, 0), draw_nose(2, 0), draw_nose(1, 1)]
        with pytest.raises(EnrolmentError, match="photo 2 and photo 1 seem to show different dogs"):
            registry.enroll("Max", mixed)
        registry.enroll("Max", mixed[::2])
        with pytest.raises(EnrolmentError, match="another dog than Max"):
            registry.enroll("Max", mixed[1])
        assert registry.audit() == []
        Path("other.jpg").write_bytes(encode_jpeg(mixed[1]))
        registry.enroll("Max", "other.jpg", force=True)
        [finding] = registry.audit()
    assert (finding.kind, finding.photos[1].source) == ("two dogs", "other.jpg")


def test_the_audit_calls_the_later_photo_the_copy(registry):
    for name, nose in (("z.jpg", draw_nose(1)), ("a.jpg", spoiling.EDITS["trimmed"](draw_nose(1)))):
        Path(name).write_bytes(encode_jpeg(nose))
        registry.enroll(name, name, force=True)
    [reused] = [finding for finding in registry.audit() if finding.kind == "same photo"]
    assert reused.reason == "a.jpg is a copy of z.jpg, in two records"


def test_a_users_model_of_the_first_release_sees_through_wire_too(quick_nose_model):
    """It has no occlusion or skin network, and that release's thresholds."""
    arrays, networks = {}, quick_nose_model.card.networks
    for group in ("upright", "ridges", "prior"):
        arrays |= grouped(group, quick_nose_model.weights(group))
    thresholds = {"crowd": 110, "stranger_mean": 0.297, "stranger_spread": 0.092, "unlike": 0}
    thresholds |= {"ridge_chance": 0.07, "ridge_weight": 70, "origin": -2.5, "slope": 1.06}
    thresholds |= {"unknown_alone": 0.4, "unknown_slope": 0.886, "unknown_most": 5.35}
    kept = {name: networks[name] for name in ("upright", "layers", "ridges")}
    card = replace(quick_nose_model.card, networks=kept, thresholds=thresholds)
    Model(card, arrays).save(Path("own"))
    written = json.loads(Path("own/card.json").read_text(encoding="utf-8"))
    written.pop("provenance", None)
    Path("own/card.json").write_text(json.dumps(written | {"format_version": 2}))
    with Registry(model="own") as registry:
        enrol(registry, 1, spoiling.fenced)
        photos = [spoiling.fenced(draw_nose(dog, 2)) for dog in (1, *STRANGERS)]
        assert names(registry.match(photos, together=True)) == ["dog1", None, None, None]
