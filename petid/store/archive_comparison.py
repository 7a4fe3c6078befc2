"""Work out what an archive has that a gallery lacks, and where the two disagree.

Every event has the same UID in each copy of a gallery. So the events that only one side has say
what that side changed since the two last agreed, with no need to keep that earlier state.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from petid.store.archive_tables import PhotoRow, RecordRow, Tables
from petid.store.dismissals import RESTORED, Pair
from petid.store.erasure import id_digest
from petid.store.history import Entry, photo_subject
from petid.store.merges import Merge
from petid.store.records import Values

MERGED_INTO = "merged into"  # stands for a field, in a clash over a merge


@dataclass
class Differences:
    """What an import would do. Records are named by ID."""

    new_records: list[RecordRow] = field(default_factory=list)
    changes: dict[str, Values] = field(default_factory=dict)
    cleared: list[tuple[str, str]] = field(default_factory=list)  # fields whose past they erased
    undone_merges: list[str] = field(default_factory=list)
    new_merges: list[Merge] = field(default_factory=list)
    new_photos: list[PhotoRow] = field(default_factory=list)
    moved_photos: dict[int, str] = field(default_factory=dict)  # ours, and the new origin
    clashes: list[tuple[str, str, str, str]] = field(default_factory=list)  # field, ours, theirs
    erased_records: list[RecordRow] = field(default_factory=list)  # here, and not to come back
    erased_photos: list[PhotoRow] = field(default_factory=list)
    removed_pets: list[str] = field(default_factory=list)  # there, and still here
    removed_photos: list[PhotoRow] = field(default_factory=list)
    dismissed: list[Pair] = field(default_factory=list)
    restored: list[Pair] = field(default_factory=list)
    events: list[Entry] = field(default_factory=list)
    removal_events: list[Entry] = field(default_factory=list)  # of the removed photos


def _only_in(one: Tables, other: Tables) -> defaultdict[str, list[Entry]]:
    """By origin."""
    known = {entry.uid for entry in other.history}
    found = defaultdict(list)
    for entry in one.history:
        if entry.uid not in known:
            found[entry.origin].append(entry)
    return found


def _touched(entries: Iterable[Entry]) -> set[str]:
    return {key for entry in entries for key in entry.fields}


def _was_refiled(entries: Iterable[Entry]) -> bool:
    """Whether these events' record went into another or came out of one."""
    return any(
        e.action in ("merged", "unmerged") and e.detail.startswith(e.origin) for e in entries
    )


def _about(photo: PhotoRow, entries: Iterable[Entry], *actions: str) -> list[Entry]:
    """Events of version 1 know a photo by its file name alone."""
    subject = photo_subject(photo.sha256)
    acts = (entry for entry in entries if entry.action in actions)
    return [e for e in acts if (e.subject == subject if e.subject else e.detail == photo.source)]


class _Comparison:
    def __init__(self, ours: Tables, theirs: Tables, restore_erased: bool) -> None:
        self.ours, self.theirs, self.restore_erased = ours, theirs, restore_erased
        self.our_news, self.their_news = _only_in(ours, theirs), _only_in(theirs, ours)
        self.our_records = {record.id: record for record in ours.records}
        self.present = set(self.our_records)  # once the import is done
        # What is not taken over stays out of the history too, so the next import lists it again.
        self.withheld: set[str] = set()
        self.found = Differences()

    def records(self) -> None:
        gone = {} if self.restore_erased else self.ours.erased
        holders = self.theirs.holders()
        for record in self.theirs.records:
            if record.id in self.our_records:
                continue
            if id_digest(record.id) not in gone and id_digest(holders[record.id]) not in gone:
                self.found.new_records.append(record)
                self.present.add(record.id)
            elif holders[record.id] == record.id or id_digest(holders[record.id]) not in gone:
                self.found.erased_records.append(record)

    def removals(self) -> None:
        families = defaultdict(list)
        for member, holder in self.ours.holders().items():
            families[holder].append(member)
        for holder, members in families.items():
            gone = [member for member in members if id_digest(member) in self.theirs.erased]
            if gone == members:
                self.found.removed_pets.append(holder)
            elif gone:  # erasing it would take along a record that they still have
                self.found.clashes.append((holder, "records", ", ".join(gone), "erased"))

    def merges(self) -> None:
        ours = {merge.pet_id: merge.kept_id for merge in self.ours.merges}
        theirs = {merge.pet_id: merge.kept_id for merge in self.theirs.merges}
        taken, kept = {record.id for record in self.found.new_records}, dict(ours)

        def refuse(pet_id: str) -> None:
            if pet_id in self.our_records:
                sides = ours.get(pet_id, ""), theirs.get(pet_id, "")
                self.found.clashes.append((pet_id, MERGED_INTO, *sides))
            for entries in self.their_news.values():
                self.withheld.update(
                    e.uid
                    for e in entries
                    if e.subject == pet_id or (e.origin == pet_id and _was_refiled([e]))
                )

        for pet_id in self.our_records:
            if not _was_refiled(self.their_news.get(pet_id, ())):
                continue
            own = self.our_news[pet_id]
            if not (_was_refiled(own) or (pet_id in theirs and _touched(own))):
                taken.add(pet_id)
                if kept.pop(pet_id, None):
                    self.found.undone_merges.append(pet_id)
            elif ours.get(pet_id) != theirs.get(pet_id):
                refuse(pet_id)
        for merge in (merge for merge in self.theirs.merges if merge.pet_id in taken):
            holder = merge.kept_id
            while holder in kept:
                holder = kept[holder]
            if holder == merge.pet_id or merge.kept_id not in self.present:
                refuse(merge.pet_id)
            else:
                kept[merge.pet_id] = merge.kept_id
                self.found.new_merges.append(merge)

    def fields(self) -> None:
        for record in (each for each in self.theirs.records if each.id in self.our_records):
            held, own = self.our_records[record.id].values, _touched(self.our_news[record.id])
            news = [e for e in self.their_news[record.id] if e.uid not in self.withheld]
            changes, changed = {}, _touched(news)
            for key in held | record.values:
                ours, theirs = held.get(key, ""), record.values.get(key, "")
                if ours == theirs or (key in own and key not in changed):
                    continue
                if key in changed and key not in own:
                    changes[key] = theirs
                else:
                    self.found.clashes.append((record.id, key, ours, theirs))
                    self.withheld.update(entry.uid for entry in news if key in entry.fields)
            if changes:
                self.found.changes[record.id] = changes
            cleared = {e.fields[0] for e in news if e.is_clearing and e.fields[0] not in own}
            for key in cleared | {key for key, text in changes.items() if not text}:
                if key in cleared or not any(e.subject and key in e.fields for e in news):
                    self.found.cleared.append((record.id, key))
                    self.found.changes.setdefault(record.id, {})[key] = record.values.get(key, "")

    def photos(self) -> None:
        ours = {(photo.origin, photo.sha256): photo for photo in self.ours.photos}
        theirs = {(photo.origin, photo.sha256): photo for photo in self.theirs.photos}
        our_digests = {photo.sha256 for photo in self.ours.photos}
        moved_from = defaultdict(list)  # by photo subject: where they took it out
        for entry in (entry for entries in self.their_news.values() for entry in entries):
            if entry.action == "photo moved out":
                moved_from[entry.subject].append(entry.origin)
        for place, photo in theirs.items():
            if place in ours or photo.origin not in self.present:
                continue
            earlier = moved_from[photo_subject(photo.sha256)]
            places = ((origin, photo.sha256) for origin in earlier)
            own = [entry for origin in (photo.origin, *earlier) for entry in self.our_news[origin]]
            if source := next((at for at in places if at in ours and at not in theirs), None):
                self.found.moved_photos[ours.pop(source).photo_id] = photo.origin
            elif _about(photo, own, "photo moved out") and photo.sha256 in our_digests:
                continue
            elif _about(photo, own, "photo removed", "photo moved out") and not self.restore_erased:
                self.found.erased_photos.append(photo)
            else:
                self.found.new_photos.append(photo)
        their_digests = {photo.sha256 for photo in self.theirs.photos}
        for place, photo in ours.items():
            actions = ["photo removed"] + ["photo moved out"] * (photo.sha256 not in their_digests)
            if place not in theirs and (told := _about(photo, self.their_news[place[0]], *actions)):
                self.found.removed_photos.append(photo)
                self.found.removal_events += told
                self.withheld.update(entry.uid for entry in told)

    def dismissals(self) -> None:
        """Where both sides have acted, the pair shows: a hidden one may cost a pet its home."""

        def did(news: dict[str, list[Entry]], action: str, pair: Pair) -> bool:
            said = action, pair.detail(pair.second_id)
            return any((e.action, e.detail) == said for e in news.get(pair.first_id, ()))

        ours, theirs = self.ours.dismissed, self.theirs.dismissed
        self.found.dismissed = [
            pair
            for pair in theirs.keys() - ours.keys()
            if {pair.first_id, pair.second_id} <= self.present
            and not did(self.our_news, RESTORED, pair)
        ]
        self.found.restored = [
            pair for pair in ours.keys() - theirs.keys() if did(self.their_news, RESTORED, pair)
        ]

    def events(self) -> None:
        known = {entry.uid for entry in self.ours.history} | self.withheld
        self.found.events = [
            entry
            for entry in self.theirs.history
            if entry.origin in self.present and entry.uid not in known
        ]


def compare(ours: Tables, theirs: Tables, restore_erased: bool) -> Differences:
    comparison = _Comparison(ours, theirs, restore_erased)
    comparison.records()
    comparison.removals()
    comparison.merges()
    comparison.fields()
    comparison.photos()
    comparison.dismissals()
    comparison.events()
    return comparison.found
