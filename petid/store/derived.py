"""What the matcher keeps in the gallery. All of it can be rebuilt from the photos."""

import os
from collections.abc import Iterable, Mapping, Sequence
from itertools import batched
from typing import Any

from sqlalchemy import Executable, bindparam, func, select

from petid.store.database import Database
from petid.store.records import BoundModel, Derived, Looks, Revision
from petid.store.rows import STANDING, UPDATE_PHOTO, count_rewrite, insert_looks, no_photo
from petid.store.schema import (
    LOOKS,
    NOSE,
    adaptations,
    features,
    images,
    model_files,
    models,
    pets,
    photos,
    revision,
    vectors,
)

type Member = tuple[int, str, str, bytes, bytes | None]
"""A photo's ID, pet's ID, digest, signature and vector."""

_IDS_A_QUERY = 500
_TRAIT = bindparam("of_trait", type_=models.c.trait.type)
_REVISION = select(revision.c.additions, revision.c.rewrites)
_NEWEST = select(func.coalesce(func.max(photos.c.id), 0))
_MODEL = select(*models.c["fingerprint", "model", "folder", "bundled", "thresholds"]).where(
    models.c.trait == _TRAIT
)
_ADAPTATION = select(adaptations.c.state).where(adaptations.c.trait == _TRAIT)
_LATER = photos.c.id > bindparam("after")
_MEMBERS = (
    select(*photos.c["id", "pet_id", "sha256", "signature"], vectors.c.vector)
    .outerjoin_from(
        photos, vectors, (vectors.c.photo_id == photos.c.id) & (vectors.c.trait == _TRAIT)
    )
    .where(
        _LATER,
        photos.c.x1 > 0,
        photos.c.pet_id.not_in(select(pets.c.id).where(STANDING, pets.c.species == "cat")),
    )
    .order_by(photos.c.id)
)
_BOXED = (
    select(*photos.c["id", "pet_id"], pets.c.species)
    .join_from(photos, pets, pets.c.id == photos.c.pet_id)
    .where(photos.c.pet_box != "")
    .order_by(photos.c.sha256, photos.c.id)
)
_WHOLE = (
    select(images.c.photo_id)
    .where(images.c.photo_id > bindparam("after"), images.c.picture.is_not(None))
    .order_by(images.c.photo_id)
)
_FEATURES, _RIDGES, _VECTORS = (
    select(table.c.photo_id, table.c[column]).where(
        table.c.trait == _TRAIT, table.c.photo_id.in_(bindparam("ids", expanding=True))
    )
    for table, column in ((features, "features"), (features, "ridges"), (vectors, "vector"))
)
_PHOTO = bindparam("photo", type_=photos.c.id.type)
_INSERT_VECTOR = vectors.insert().from_select(
    ["photo_id", "trait", "vector"],
    select(
        photos.c.id,
        _TRAIT,
        bindparam("blob", type_=vectors.c.vector.type),
    ).where(photos.c.id == _PHOTO),
)
_DELETE_VECTOR = vectors.delete().where(vectors.c.photo_id == _PHOTO, vectors.c.trait == _TRAIT)
_UPDATE_FEATURES = features.update().where(
    features.c.photo_id == _PHOTO, features.c.trait == _TRAIT
)


class DerivedStore:
    """One trait's opaque bytes for each photo, the model that made them, and their adaptation."""

    def __init__(self, database: Database, trait: str = NOSE) -> None:
        self._database, self._trait = database, trait

    def model(self) -> BoundModel | None:
        for row in self._rows(_MODEL):
            return BoundModel(**row._asdict() | {"folder": os.fsdecode(row.folder)})
        return None

    def set_model(self, model: BoundModel) -> None:
        database = self._database
        with database.transaction():
            if not (old := self.model()) or old.fingerprint != model.fingerprint:
                count_rewrite(database)
            database.run(models.delete().filter_by(trait=self._trait))
            row = vars(model) | {"trait": self._trait, "folder": os.fsencode(model.folder)}
            database.run(models.insert(), **row)

    def model_files(self, model: str) -> dict[str, bytes]:
        query = select(model_files.c.name, model_files.c.content).filter_by(model=model)
        return dict(self._database.rows(query))

    def set_model_files(self, model: str, files: Mapping[str, bytes]) -> None:
        """Hold this model's files, and none of a model that is no longer in use."""
        database, held = self._database, model_files.c.model
        with database.transaction():
            database.run(
                model_files.delete().where((held == model) | held.not_in(select(models.c.model)))
            )
            rows = [{"model": model, "name": name, "content": files[name]} for name in files]
            database.run_each(model_files.insert(), rows)

    def revision(self) -> Revision:
        return Revision(*self._database.rows(_REVISION)[0])

    def newest_photo_id(self) -> int:
        """0 if there is no photo."""
        return self._database.value(_NEWEST)

    def photo_ids(self, after_photo_id: int = 0) -> list[int]:
        query = select(photos.c.id).where(_LATER).order_by(photos.c.id)
        return [photo_id for (photo_id,) in self._database.rows(query, after=after_photo_id)]

    def members(self, after_photo_id: int = 0) -> list[Member]:
        """Each later photo of a dog's nose, in ID order."""
        return list(self._rows(_MEMBERS, after=int(after_photo_id)))

    def features(self, photo_ids: Iterable[int]) -> list[bytes]:
        return self._in_order(_FEATURES, photo_ids)

    def ridges(self, photo_ids: Iterable[int]) -> list[bytes]:
        return self._in_order(_RIDGES, photo_ids)

    def adaptation(self) -> bytes | None:
        return self._database.value(_ADAPTATION, of_trait=self._trait)

    def set_adaptation(self, blob: bytes | None) -> None:
        """Store a new adaptation and drop the vectors, which were made with the old one."""
        database = self._database
        with database.transaction():
            database.run(vectors.delete().filter_by(trait=self._trait))
            database.run(adaptations.delete().filter_by(trait=self._trait))
            if blob is not None:
                database.run(adaptations.insert(), trait=self._trait, state=blob)
            count_rewrite(database)

    def set_vectors(self, pairs: Iterable[tuple[int, bytes]]) -> None:
        """Store vectors, passing over photos removed meanwhile.

        A photo's first vector is no rewrite, or every enrolment would force a full reload.
        """
        database, new = self._database, {int(photo_id): blob for photo_id, blob in pairs}
        with database.transaction():
            old = self._by_photo(_VECTORS, list(new))
            changed = [
                {"photo": photo_id, "of_trait": self._trait, "blob": blob}
                for photo_id, blob in new.items()
                if blob != old.get(photo_id)
            ]
            if replaced := [row for row in changed if row["photo"] in old]:
                database.run_each(_DELETE_VECTOR, replaced)
                count_rewrite(database)
            database.run_each(_INSERT_VECTOR, changed)

    def replace(self, photo_id: int, derived: Derived, fingerprint: str) -> None:
        """Swap in what another model made of a photo, if it is still there, and drop its vector."""
        database, where = self._database, {"photo": int(photo_id), "of_trait": self._trait}
        with database.transaction():
            database.run(UPDATE_PHOTO, photo=int(photo_id), signature=derived.signature)
            made = {"features": derived.features, "ridges": derived.ridges}
            database.run(_UPDATE_FEATURES, **where, **made, fingerprint=fingerprint)
            database.run(_DELETE_VECTOR, **where)
            count_rewrite(database)

    def _rows(self, query: Executable, **values: object) -> Sequence[Any]:
        return self._database.rows(query, of_trait=self._trait, **values)

    def _by_photo(self, query: Executable, photo_ids: Sequence[int]) -> dict[int, bytes]:
        batches = batched(photo_ids, _IDS_A_QUERY, strict=False)
        with self._database.snapshot():
            return {photo: blob for ids in batches for photo, blob in self._rows(query, ids=ids)}

    def _in_order(self, query: Executable, photo_ids: Iterable[int]) -> list[bytes]:
        found = self._by_photo(query, wanted := list(map(int, photo_ids)))
        try:
            return [found[photo_id] for photo_id in wanted]
        except KeyError as error:
            raise no_photo(error.args[0]) from None


class LooksStore(DerivedStore):
    def __init__(self, database: Database) -> None:
        super().__init__(database, LOOKS)

    def boxed(self) -> list[tuple[int, str, str]]:
        """The ID, pet's ID and species of each photo with looks, in an order of their content."""
        return [tuple(row) for row in self._database.rows(_BOXED)]

    def whole_photo_ids(self, after_photo_id: int = 0) -> list[int]:
        """Of those that may show more than a nose."""
        return [photo_id for (photo_id,) in self._database.rows(_WHOLE, after=after_photo_id)]

    def put(self, photo_id: int, looks: Looks) -> None:
        """Give a photo these looks, if it is still there, as made by the bound model."""
        database = self._database
        with database.transaction():
            if database.value(select(photos.c.id).filter_by(id=photo_id)):
                database.run(features.delete().filter_by(photo_id=photo_id, trait=LOOKS))
                insert_looks(database, photo_id, looks)
                count_rewrite(database)
