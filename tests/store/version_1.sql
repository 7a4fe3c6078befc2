-- A gallery as schema version 1 wrote it. Frozen: later versions must go on opening it.
PRAGMA application_id = 1349798212;
PRAGMA user_version = 1;
PRAGMA journal_mode = WAL;
CREATE TABLE dogs (
    id TEXT PRIMARY KEY, enrolled TEXT NOT NULL,
    name TEXT NOT NULL, microchip TEXT NOT NULL, owner TEXT NOT NULL, notes TEXT NOT NULL,
    name_key TEXT NOT NULL, microchip_key TEXT NOT NULL, search_key TEXT NOT NULL
);
CREATE INDEX dogs_by_name ON dogs (name_key, id);
CREATE INDEX dogs_by_microchip ON dogs (microchip_key);
CREATE TABLE photos (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    dog_id TEXT NOT NULL, origin TEXT NOT NULL,
    sha256 TEXT NOT NULL, source TEXT NOT NULL, added TEXT NOT NULL,
    x0 INTEGER NOT NULL, y0 INTEGER NOT NULL, x1 INTEGER NOT NULL, y1 INTEGER NOT NULL,
    signature BLOB NOT NULL
);
CREATE INDEX photos_by_dog ON photos (dog_id);
CREATE INDEX photos_by_digest ON photos (sha256);
CREATE TABLE images (
    photo_id INTEGER PRIMARY KEY REFERENCES photos ON DELETE CASCADE,
    crop BLOB NOT NULL, picture BLOB
);
CREATE TABLE descriptions (
    photo_id INTEGER PRIMARY KEY REFERENCES photos ON DELETE CASCADE,
    features BLOB NOT NULL, ridges BLOB NOT NULL
);
CREATE TABLE vectors (
    photo_id INTEGER PRIMARY KEY REFERENCES photos ON DELETE CASCADE, vector BLOB NOT NULL
);
CREATE TABLE events (
    id INTEGER PRIMARY KEY,
    origin TEXT NOT NULL, time TEXT NOT NULL, action TEXT NOT NULL, detail TEXT NOT NULL
);
CREATE INDEX events_by_origin ON events (origin);
CREATE TABLE merges (
    id INTEGER PRIMARY KEY, kept_id TEXT NOT NULL, dog_id TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL, microchip TEXT NOT NULL, owner TEXT NOT NULL, notes TEXT NOT NULL,
    enrolled TEXT NOT NULL,
    gave_microchip TEXT NOT NULL, gave_owner TEXT NOT NULL, gave_notes TEXT NOT NULL
);
CREATE INDEX merges_by_kept ON merges (kept_id);
CREATE TABLE model (fingerprint TEXT NOT NULL, folder BLOB NOT NULL);
CREATE TABLE adaptation (state BLOB NOT NULL);
CREATE TABLE revision (additions INTEGER NOT NULL, rewrites INTEGER NOT NULL);
INSERT INTO revision VALUES (2, 1);
INSERT INTO dogs VALUES (
    'D-AAAAAAAA', '2025-01-01T10:00:00+00:00', 'Bella', '007', 'Ann', '',
    'bella', '007', 'd-aaaaaaaa' || char(31) || 'bella' || char(31) || '007' || char(31) || 'ann' || char(31)
);
INSERT INTO merges VALUES (
    1, 'D-AAAAAAAA', 'D-BBBBBBBB', 'Bella', '', 'Ann', '', '2025-01-02T10:00:00+00:00', '', 'Ann', ''
);
INSERT INTO photos VALUES
    (1, 'D-AAAAAAAA', 'D-AAAAAAAA', 'aa', 'a.jpg', '2025-01-01T10:00:00+00:00', 1, 2, 3, 4, x'01'),
    (2, 'D-AAAAAAAA', 'D-BBBBBBBB', 'bb', 'b.jpg', '2025-01-02T10:00:00+00:00', 5, 6, 7, 8, x'02');
INSERT INTO images VALUES (1, x'03', x'04'), (2, x'05', NULL);
INSERT INTO descriptions VALUES (1, x'06', x'07'), (2, x'08', x'09');
INSERT INTO vectors VALUES (1, x'0a');
INSERT INTO events VALUES
    (1, 'D-AAAAAAAA', '2025-01-01T10:00:00+00:00', 'enrolled', 'Bella'),
    (2, 'D-BBBBBBBB', '2025-01-02T10:00:00+00:00', 'enrolled', 'Bella'),
    (3, 'D-AAAAAAAA', '2025-01-03T10:00:00+00:00', 'merged', 'took in D-BBBBBBBB');
INSERT INTO model VALUES ('abc', CAST('/models/nose' AS BLOB));
INSERT INTO adaptation VALUES (x'0b');
