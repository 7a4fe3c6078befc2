from functools import partial

import pytest

from petid.errors import GalleryError
from petid.store.records import BoundModel, Derived, Record
from tests.store.samples import photo

NEW = BoundModel("new", "weights", "/models/new", True, "thresholds")


def test_derived_data_is_read_in_the_order_asked(gallery):
    a, b = photo("a"), photo("b")
    dog = gallery.add_dog(Record("Bella"), [a, b])
    gallery.derived.set_vectors([(2, b"vector"), (99, b"of a removed photo")])
    members = [
        (1, dog.id, a.sha256, a.derived.signature, None),
        (2, dog.id, b.sha256, b.derived.signature, b"vector"),
    ]
    assert gallery.derived.members() == members
    assert gallery.derived.members(after_photo_id=1) == members[1:]
    assert gallery.derived.features([2, 1]) == [b.derived.features, a.derived.features]
    assert gallery.derived.ridges([2, 2]) == [b.derived.ridges] * 2
    with pytest.raises(GalleryError, match="no photo 99"):
        gallery.derived.ridges([99])


def test_a_reindex_replaces_the_model_and_all_that_it_made(gallery):
    derived = gallery.derived
    assert (derived.model(), derived.adaptation()) == (None, None)
    gallery.add_dog(Record("Bella"), [photo("a"), photo("b")])
    derived.set_model(BoundModel("old", "old", "/models/old", False))
    derived.set_vectors([(1, b"old"), (2, b"old")])
    derived.set_model(NEW)
    derived.replace(1, Derived(b"f", b"r", b"s"), "new")
    assert derived.model() == NEW
    assert (derived.features([1]), derived.ridges([1])) == ([b"f"], [b"r"])
    assert derived.members()[0][3:] == (b"s", None)
    derived.set_adaptation(b"fitted")
    assert derived.adaptation() == b"fitted"
    assert [member[4] for member in derived.members()] == [None, None]
    derived.set_adaptation(None)
    assert derived.adaptation() is None


def test_the_revision_tells_additions_from_rewrites(gallery):
    derived = gallery.derived

    def moves(change, *arguments, **fields):
        before = derived.revision()
        change(*arguments, **fields)
        return {name for name, n in vars(derived.revision()).items() if n > getattr(before, name)}

    keep, other = (gallery.add_dog(Record(name), [photo(name)]).id for name in "ab")
    assert moves(gallery.add_photos, keep, [photo("c")]) == {"additions"}
    assert moves(derived.set_vectors, [(3, b"first")]) == set()
    assert moves(gallery.edit, keep, name="Bella") == set()
    for change in [
        (derived.set_vectors, [(3, b"second")]),
        (partial(gallery.edit, species="cat"), keep),
        (partial(gallery.edit, species="dog"), keep),
        (gallery.move_photo, 3, other),
        (gallery.merge, keep, other),
        (gallery.unmerge, keep),
        (gallery.remove_photo, 1),
        (gallery.remove, other),
        (derived.set_adaptation, b"fitted"),
        (derived.set_model, NEW),
        (derived.replace, 3, Derived(b"", b"", b""), "new"),
    ]:
        assert moves(*change) == {"rewrites"}, change
