"""Random weeks in a shelter, lived by the gallery and by a plain model of it."""

import itertools
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from petid.store.archive_import import import_archive
from petid.store.archive_writer import export_archive
from petid.store.records import Record
from tests.store.samples import Gallery, derive, photo

KEYS = ("microchip", "owner", "ref", "Breed")
ANY = st.integers(0, 99)


@dataclass
class Plain:
    id: str
    fields: dict
    photos: set
    merged: list = field(default_factory=list)  # each record with the fields that it filled
    past: dict = field(default_factory=dict)  # all that each field has held

    def family(self):
        return [self, *(member for other, _ in self.merged for member in other.family())]


def state(gallery):
    return {
        dog.id: (
            {key: dog.details.get(key, getattr(dog, key, "")) for key in KEYS},
            {stored.source.removesuffix(".jpg") for stored in gallery.photos(dog.id)},
            bool(gallery.last_merged(dog.id)),
        )
        for dog in gallery.dogs()
    }


class Shelter(RuleBasedStateMachine):
    """`branch` changes only by importing the gallery's archives."""

    def __init__(self):
        super().__init__()
        self.scratch = tempfile.TemporaryDirectory()
        self.folder = Path(self.scratch.name)
        self.gallery = Gallery(self.folder / "0.db", create=True)
        self.branch = Gallery(self.folder / "branch.db", create=True)
        self.dogs, self.erased, self.archives = [], set(), []
        self.numbers = itertools.count(1)

    def teardown(self):
        self.gallery.close()
        self.branch.close()
        self.scratch.cleanup()

    def text(self):
        return f"<text {next(self.numbers)}>"

    def pick(self, number):
        return self.dogs[number % len(self.dogs)]

    def export(self):
        self.archives.append(self.folder / f"{next(self.numbers)}.zip")
        assert export_archive(self.gallery, self.archives[-1]) == len(self.dogs)
        return self.archives[-1]

    @initialize()
    def open_with_three(self):
        for given in (KEYS, KEYS[:2], ()):
            self.enrol(given, 1)

    @rule(given=st.sets(st.sampled_from(KEYS)), photos=st.integers(0, 2))
    def enrol(self, given, photos):
        fields = {key: self.text() if key in given else "" for key in KEYS}
        labels = [self.text() for _ in range(photos)]
        record = Record(
            "Max", **{k: fields[k] for k in KEYS[:3]}, details={"Breed": fields["Breed"]}
        )
        dog = self.gallery.add_dog(record, [photo(label, repeats=1) for label in labels])
        past = {key: {text} for key, text in fields.items()}
        self.dogs.append(Plain(dog.id, fields, set(labels), past=past))

    @precondition(lambda self: self.dogs)
    @rule(number=ANY, key=st.sampled_from(KEYS), clear=st.booleans())
    def edit(self, number, key, clear):
        dog, text = self.pick(number), "" if clear else self.text()
        self.gallery.edit(dog.id, **({"details": {key: text}} if key == "Breed" else {key: text}))
        dog.fields[key] = text
        dog.past[key].add(text)
        for member in dog.family() if clear else ():
            member.fields[key] = ""
            self.erased |= member.past[key]

    @precondition(lambda self: len(self.dogs) > 1)
    @rule(first=ANY, second=ANY)
    def merge(self, first, second):
        self.dogs.remove(other := self.pick(first))
        keep = self.pick(second)
        self.gallery.merge(keep.id, other.id, force=True)
        filled = {key: text for key, text in other.fields.items() if not keep.fields[key]}
        keep.fields |= filled
        keep.merged.append((other, filled))

    @precondition(lambda self: any(dog.merged for dog in self.dogs))
    @rule(number=ANY)
    def undo(self, number):
        holders = [dog for dog in self.dogs if dog.merged]
        keep = holders[number % len(holders)]
        other, filled = keep.merged.pop()
        assert self.gallery.unmerge(keep.id).id == other.id
        keep.fields |= {key: "" for key, text in filled.items() if keep.fields[key] == text}
        self.dogs.append(other)

    @precondition(lambda self: self.dogs)
    @rule(number=ANY, other=ANY, erase=st.booleans())
    def move_or_remove_a_photo(self, number, other, erase):
        dog, to = self.pick(number), self.pick(other)
        for stored in self.gallery.photos(dog.id)[:1] if erase or to is not dog else ():
            label = stored.source.removesuffix(".jpg")
            for member in dog.family():
                member.photos.discard(label)
            if erase:
                self.gallery.remove_photo(stored.id)
            else:
                self.gallery.move_photo(stored.id, to.id)
                to.photos.add(label)

    @precondition(lambda self: len(self.dogs) > 1)
    @rule(number=ANY)
    def remove(self, number):
        self.dogs.remove(dog := self.pick(number))
        self.gallery.remove(dog.id)
        self.erased.update(*(texts for member in dog.family() for texts in member.past.values()))

    @rule()
    def reopen(self):
        self.gallery.close()
        self.gallery = Gallery(self.gallery.path)

    @rule()
    def move_house(self):
        archive = self.export()
        self.gallery.close()
        self.gallery = Gallery(archive.with_suffix(".db"), create=True)
        import_archive(self.gallery, archive, derive)

    @rule()
    def update_the_branch(self):
        done = import_archive(self.branch, self.export(), derive, apply_removals=True)
        assert done.clashes == ()
        assert state(self.branch) == state(self.gallery)
        assert self.branch.dogs() == self.gallery.dogs()
        self.assert_erased(self.branch)

    @precondition(lambda self: self.archives)
    @rule(number=ANY)
    def import_an_old_archive(self, number):
        done = import_archive(self.gallery, self.archives[number % len(self.archives)], derive)
        assert (done.dogs_added, done.photos_added, done.clashes) == (0, 0, ())

    @invariant()
    def agrees_with_the_model(self):
        assert state(self.gallery) == {
            dog.id: (dog.fields, set().union(*(m.photos for m in dog.family())), bool(dog.merged))
            for dog in self.dogs
        }
        self.assert_erased(self.gallery)

    def assert_erased(self, gallery):
        on_disk = gallery.path.read_bytes()
        assert [text for text in self.erased if text and text.encode() in on_disk] == []


TestShelter = Shelter.TestCase
TestShelter.settings = settings(
    max_examples=12, stateful_step_count=25, derandomize=True, deadline=None, database=None
)
