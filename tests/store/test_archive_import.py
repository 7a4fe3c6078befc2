"""Two copies of one gallery go their own ways, and an archive of one is imported into the other."""

from pathlib import Path

import pytest

from petid.registry.findings import set_dismissed
from petid.store import dismissals
from petid.store.archive_import import import_archive
from petid.store.archive_writer import export_archive
from petid.store.records import Record
from tests.store.samples import Gallery, derive, photo


def send(source, target, **options):
    export_archive(source, Path("sent.zip"))
    return import_archive(target, Path("sent.zip"), derive, **options)


def clashes(summary):
    return [(clash.field, clash.ours, clash.theirs) for clash in summary.clashes]


def files(gallery):
    return {dog.name: [p.source[0] for p in gallery.photos(dog.id)] for dog in gallery.dogs()}


@pytest.fixture
def theirs(gallery):
    gallery.add_dog(Record("Bella", owner="Ann", notes="shy"), [photo("a"), photo("b")])
    gallery.add_dog(Record("Rex", owner="Bo"), [photo("c")])
    with Gallery("theirs.db", create=True) as other:
        send(gallery, other)
        yield other


@pytest.fixture
def ids(gallery, theirs):
    return [dog.id for dog in gallery.dogs()]


def test_each_sides_edits_are_kept_and_a_clash_is_listed_until_settled(gallery, theirs, ids):
    gallery.edit(ids[0], owner="Ours", status="lost")
    theirs.edit(ids[0], owner="Theirs", notes="bold", details={"Breed": "Pug"})
    done = send(theirs, gallery)
    assert (done.dogs_updated, clashes(done)) == (1, [("owner", "Ours", "Theirs")])
    expected = Record("Bella", "", "Ours", "bold", status="lost", details={"Breed": "Pug"})
    assert gallery.dog(ids[0]).record == expected
    assert 'notes from "shy" to "bold"' in [event.detail for event in gallery.history(ids[0])]
    assert clashes(send(theirs, gallery)) == clashes(done)
    gallery.edit(ids[0], owner="Theirs")
    assert clashes(send(theirs, gallery)) == clashes(send(gallery, theirs)) == []
    assert theirs.dogs() == gallery.dogs()


def test_an_older_archive_undoes_nothing(gallery, theirs, ids):
    gallery.edit(ids[0], owner="", notes="bold")
    gallery.move_photo(1, ids[1])
    gallery.merge(*ids)
    before = gallery.dogs()
    done = send(theirs, gallery)
    assert (gallery.dogs(), done.dogs_updated, done.clashes) == (before, 0, ())
    assert "Ann" not in repr(gallery.history(ids[0]))


def test_a_dismissal_and_its_undoing_both_travel(gallery, theirs, ids):
    pair = dismissals.Pair(*sorted(ids), "lost and found")
    set_dismissed(theirs, pair, True)
    send(theirs, gallery)
    assert dismissals.every(gallery.database) == dismissals.every(theirs.database) != {}
    set_dismissed(gallery, pair, False)
    send(theirs, gallery)
    assert not dismissals.every(gallery.database)
    send(gallery, theirs)
    assert not dismissals.every(theirs.database)
    set_dismissed(theirs, pair, True)
    send(gallery, theirs)
    send(theirs, gallery)
    assert list(dismissals.every(gallery.database)) == [pair]


def test_what_was_erased_here_is_listed_and_returns_only_when_asked(gallery, theirs, ids):
    gallery.remove(ids[1])
    gallery.remove_photo(1)
    assert send(theirs, gallery).erased == (f"Rex ({ids[1]})", f"a.jpg of Bella ({ids[0]})")
    assert files(gallery) == {"Bella": ["b"]}
    assert send(theirs, gallery, restore_erased=True).photos_added == 2
    assert files(gallery) == {"Bella": ["b", "a"], "Rex": ["c"]}
    assert send(theirs, gallery).erased == send(gallery, theirs).removals == ()


def test_what_was_erased_there_is_listed_and_goes_only_when_asked(gallery, theirs, ids):
    theirs.remove(ids[1])
    theirs.remove_photo(1)
    listed = (f"Rex ({ids[1]})", f"a.jpg of Bella ({ids[0]})")
    assert send(theirs, gallery).removals == listed
    assert files(gallery) == {"Bella": ["a", "b"], "Rex": ["c"]}
    assert send(theirs, gallery, apply_removals=True).removals == listed
    assert files(gallery) == {"Bella": ["b"]}


def test_their_removal_does_not_take_a_dog_that_we_merged_with_it(gallery, theirs, ids):
    gallery.merge(ids[1], ids[0])
    theirs.remove(ids[1])
    assert clashes(send(theirs, gallery, apply_removals=True)) == [("records", ids[1], "erased")]
    assert gallery.photo_count() == 3


def test_opposite_merges_clash_and_ours_stands(gallery, theirs, ids):
    merged = gallery.merge(ids[0], ids[1])
    theirs.merge(ids[1], ids[0])
    assert ("merged into", "", ids[1]) in clashes(send(theirs, gallery))
    assert gallery.dogs() == [merged]


def test_their_edit_of_a_record_that_we_merged_away_is_not_hidden(gallery, theirs, ids):
    gallery.merge(*ids)
    theirs.edit(ids[1], owner="Cy")
    assert clashes(send(theirs, gallery)) == [("owner", "Ann", "Cy")]


def test_a_ref_that_is_taken_here_is_left_out_and_listed(gallery, theirs, ids):
    gallery.edit(ids[0], ref="A1")
    luna = theirs.add_dog(Record("Luna", ref="a1"))
    assert clashes(send(theirs, gallery)) == [("ref", "", "a1")]
    assert (gallery.find("A1").id, gallery.dog(luna.id).ref) == (ids[0], "")
