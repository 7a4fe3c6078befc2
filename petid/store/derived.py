"""What the matcher keeps in the gallery. All of it can be rebuilt from the crops."""

import os
from collections.abc import Iterable

from petid.store.database import Database
from petid.store.records import Derived, Revision
from petid.store.rows import count_rewrite, photo_row


class DerivedStore:
    """Opaque bytes per photo, the model that made them, and the adaptation fitted to them."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def model(self) -> tuple[str, str] | None:
        """The fingerprint and folder of the model that derived the data."""
        found = self._database.rows("SELECT fingerprint, folder FROM model")
        return next(((fingerprint, os.fsdecode(folder)) for fingerprint, folder in found), None)

    def set_model(self, fingerprint: str, folder: str | os.PathLike[str]) -> None:
        with self._database.transaction():
            if not self._database.rows("SELECT 1 FROM model WHERE fingerprint = ?", fingerprint):
                count_rewrite(self._database)
            self._database.run("DELETE FROM model")
            self._database.run("INSERT INTO model VALUES (?, ?)", fingerprint, os.fsencode(folder))

    def revision(self) -> Revision:
        [counters] = self._database.rows("SELECT additions, rewrites FROM revision")
        return Revision(*counters)

    def newest_photo_id(self) -> int:
        """0 if there is no photo."""
        return self._database.rows("SELECT coalesce(max(id), 0) FROM photos")[0][0]

    def members(self, after_photo_id: int = 0) -> list[tuple[int, str, str, bytes, bytes | None]]:
        """Photo ID, dog ID, digest, signature and vector of each later photo, in ID order."""
        return self._database.rows(
            "SELECT id, dog_id, sha256, signature, vector"
            " FROM photos LEFT JOIN vectors ON photo_id = id WHERE id > ? ORDER BY id",
            int(after_photo_id),
        )

    def features(self, photo_ids: Iterable[int]) -> list[bytes]:
        return self._descriptions("features", photo_ids)

    def ridges(self, photo_ids: Iterable[int]) -> list[bytes]:
        return self._descriptions("ridges", photo_ids)

    def adaptation(self) -> bytes | None:
        return next((blob for (blob,) in self._database.rows("SELECT state FROM adaptation")), None)

    def set_adaptation(self, blob: bytes | None) -> None:
        """Store a new adaptation and drop the vectors, which were made with the old one."""
        with self._database.transaction():
            self._database.run("DELETE FROM vectors")
            self._database.run("DELETE FROM adaptation")
            if blob is not None:
                self._database.run("INSERT INTO adaptation VALUES (?)", blob)
            count_rewrite(self._database)

    def set_vectors(self, pairs: Iterable[tuple[int, bytes]]) -> None:
        """Store vectors, passing over photos removed meanwhile.

        A photo's first vector is no rewrite, or every enrolment would force a full reload.
        """
        with self._database.transaction():
            for photo_id, vector in pairs:
                values = vector, int(photo_id)
                if self._database.run(
                    "UPDATE vectors SET vector = ? WHERE photo_id = ? AND vector != ?",
                    *(*values, vector),
                ).rowcount:
                    count_rewrite(self._database)
                self._database.run(
                    "INSERT OR IGNORE INTO vectors SELECT id, ? FROM photos WHERE id = ?", *values
                )

    def replace(self, photo_id: int, derived: Derived) -> None:
        """Swap in what another model made of a photo, and drop the photo's vector."""
        database = self._database
        with database.transaction():
            [photo_id] = photo_row(database, "SELECT id FROM photos WHERE id = ?", photo_id)
            database.run(
                "UPDATE photos SET signature = ? WHERE id = ?", derived.signature, photo_id
            )
            database.run(
                "UPDATE descriptions SET features = ?, ridges = ? WHERE photo_id = ?",
                *(derived.features, derived.ridges, photo_id),
            )
            database.run("DELETE FROM vectors WHERE photo_id = ?", photo_id)
            count_rewrite(database)

    def _descriptions(self, column: str, photo_ids: Iterable[int]) -> list[bytes]:
        sql = f"SELECT {column} FROM descriptions WHERE photo_id = ?"
        with self._database.snapshot():
            return [photo_row(self._database, sql, photo_id)[0] for photo_id in photo_ids]
