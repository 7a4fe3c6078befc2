"""Erase a pet, a photo or a field's old values, so that no copy stays in the database."""

import hashlib
import re
from collections.abc import Collection
from dataclasses import replace

from sqlalchemy import bindparam, select

from petid.store import claims, history, merges, rows, schema
from petid.store.database import Database
from petid.store.records import caption
from petid.store.schema import dismissals, erasures, photos

_TEXT_TABLES = (schema.pets, schema.events, schema.merges)
_FILED = select(*photos.c["pet_id", "origin", "sha256", "source"]).where(
    photos.c.id == bindparam("photo")
)
_CHIPS_IN_VERSION_1 = re.compile(r'(?<=microchip) from ".*" to ".*"', re.DOTALL)


def id_digest(pet_id: str) -> str:
    """All that is kept of an erased pet or claim, so that no archive brings it back unnoticed."""
    return hashlib.sha256(pet_id.encode()).hexdigest()[:24]


def erased(database: Database) -> dict[str, str]:
    """When each pet was erased, by its `id_digest`."""
    return dict(database.rows(select(erasures).order_by("id_digest")))


def erase_pet(database: Database, pet_id: str) -> None:
    """With its photos, its history, its claims and the records merged into it."""
    members = merges.family(database, pet_id)
    claims.erase(database, claims.chosen(members))
    for column in (
        *(schema.events.c.origin, schema.idempotency_keys.c.origin),
        *(dismissals.c.first_id, dismissals.c.second_id),
        *(schema.merges.c.pet_id, photos.c.pet_id, schema.pets.c.id),
    ):
        database.run(column.table.delete().where(column.in_(members)))
    for member in members:
        database.run(erasures.insert(), id_digest=id_digest(member), time=history.now())
    rows.count_rewrite(database)
    database.erase_on_commit(*_TEXT_TABLES)


def erase_claim(database: Database, claim: claims.StoredClaim) -> None:
    claims.erase(database, claims.chosen(ids=[claim.id]))
    database.run(erasures.delete().filter_by(id_digest=id_digest(claim.key)))
    database.run(erasures.insert(), id_digest=id_digest(claim.key), time=history.now())


def erase_photo(database: Database, photo_id: int, *, log: bool = True) -> None:
    """Its file name stays in the history."""
    pet_id, origin, sha256, source = rows.photo_row(database, _FILED, photo_id)
    database.run(photos.delete().where(photos.c.id == int(photo_id)))
    if log:
        subject = history.photo_subject(sha256)
        history.log(database, origin, "photo removed", source, subject=subject)
    rows.count_version(database, pet_id)
    rows.count_rewrite(database)
    database.erase_on_commit()


def forget(database: Database, pet_id: str, key: str, *, log: bool = True) -> None:
    """Clear a field, in the records merged into this one too, and erase all that it ever held."""
    members = [rows.stored_pet(database, each) for each in merges.family(database, pet_id)]
    entries = history.read(database, [member.id for member in members])
    held = {member.values.get(key, "") for member in members} - {""}
    past = {text for e in entries if e.fields[:1] == (key,) for text in (e.old, e.new) if text}
    quotes = sorted((merges.quoted(key, text) for text in held | past), key=len, reverse=True)
    changed = bool(held)
    for member in members:
        changes = {key: "", **({} if key == "notes" else {"notes": _cut(member.notes, quotes)})}
        if fields := tuple(k for k, text in changes.items() if text != member.values.get(k, "")):
            rows.update_pet(database, member, changes)
            if log:
                detail = caption(key) + history.CLEARED if key in fields else "notes"
                history.log(database, member.id, "edited", detail, fields=fields)
        for merge in merges.into(database, member.id):
            gave = {k: _cut(text, quotes) for k, text in merge.gave.items() if k != key}
            if gave != merge.gave:
                merges.set_gave(database, merge.pet_id, gave)
    for entry in entries:
        if entry.fields[:1] == (key,):
            blank = replace(entry, old="", new="")
        else:
            blank = replace(entry, old=_cut(entry.old, quotes), new=_cut(entry.new, quotes))
        if key == "microchip" and entry.action == "edited":
            blank = replace(blank, detail=_CHIPS_IN_VERSION_1.sub("", entry.detail))
        if blank != entry:
            history.rewrite(database, blank)
            changed = True
    if changed:
        database.erase_on_commit(*_TEXT_TABLES)


def _cut(notes: str, quotes: Collection[str]) -> str:
    """Without what a merge quoted of the field."""
    for quote in quotes:
        notes = notes.replace(f"; {quote}", "").replace(f", {quote}; ", ", ")
        notes = notes.replace(f", {quote}", "")
    return notes
