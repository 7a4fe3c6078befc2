"""One answer from rows that differ."""

from dataclasses import replace
from types import SimpleNamespace

from petid.reasons import Reason
from petid.registry.results import Candidate, Match
from petid.reports.answers import Answer, next_step
from petid.store.records import Pet

BELLA, REX = Pet("D-1", "Bella", "", "", "", 1, ""), Pet("D-2", "Rex", "", "", "", 1, "")
TWO_RECORDS = Reason("two_records", "fits two records, which may be one dog")


def row(photo, verdict, scores=(), *reasons):
    usable = verdict != "retake"
    capture = SimpleNamespace(photo=photo, usable=usable, nose_usable=usable, recognised="dog")
    return Match(capture, verdict, tuple(Candidate(*each, 0, capture) for each in scores), reasons)


def apart(*photos):
    return Reason("photos_disagree", "the photos seem to show different dogs", photos=photos)


def photos_of(answer, dog):
    return [capture.photo for capture in answer.photos_of(dog.id)]


def test_a_photo_that_is_not_named_does_not_ride_on_one_that_is():
    answer = Answer(
        [
            row("dim.jpg", "review", [(REX, 3), (BELLA, 2)]),
            row("sharp.jpg", "match", [(BELLA, 9), (REX, 1)]),
            row("wall.jpg", "retake"),
        ]
    )
    assert answer.heading.text == "This is Bella"
    assert [(each.dog, each.score) for each in answer.candidates] == [(BELLA, 9), (REX, 3)]
    assert photos_of(answer, BELLA) == ["sharp.jpg"]


def test_photos_that_disagree_are_no_ground_for_a_merge():
    answer = Answer(
        [
            row("a.jpg", "match", [(BELLA, 9), (REX, 1)], apart("b.jpg")),
            row("b.jpg", "review", [(REX, 3), (BELLA, 2)], apart("b.jpg"), TWO_RECORDS),
        ]
    )
    assert answer.heading.text == "The photos seem to show different dogs"
    assert answer.remarks[:2] == ["a.jpg shows Bella.", "b.jpg stands apart from the others."]
    assert not answer.two_records
    assert (photos_of(answer, BELLA), photos_of(answer, REX)) == (["a.jpg"], [])
    assert Answer([row("b.jpg", "review", [(REX, 9), (BELLA, 8)], TWO_RECORDS)]).two_records


def test_a_ruling_out_rests_on_no_candidate_and_yields_to_a_doubt():
    stranger = row("a.jpg", "unknown", [(BELLA, 0)])
    assert Answer([stranger]).heading.text == "No match found"
    assert Answer([stranger]).in_focus() is None
    assert Answer([stranger, row("b.jpg", "review", [(REX, 3)])]).in_focus().dog == REX


def test_nobody_is_sent_to_the_owner_of_a_found_pet():
    assert "its owner" in next_step(replace(REX, status="lost"), has_nose=False)
    assert "go and see it" in next_step(replace(REX, status="found"), has_nose=False)


def test_one_file_that_disagrees_with_itself_is_a_video():
    answer = Answer([row("cats.mp4", "review", [(BELLA, 0.3)], apart())])
    assert answer.heading.text == "The video seems to show different pets"
    assert answer.remarks == ["Film one pet at a time."]
