-- Format 4. Times are ISO 8601, in UTC.
-- In a file of an earlier format, a new table is empty and a new column has its DEFAULT, unless migration.py fills them.

CREATE TABLE casebook (  -- one row
    in_use INTEGER,  -- the revision that answers
    stamp TEXT NOT NULL  -- renewed whenever the cases or the study change
);

-- The last is the casebook's study. The others are kept for the revisions that were made with them.
CREATE TABLE studies (
    number INTEGER PRIMARY KEY,
    study TEXT NOT NULL,  -- TOML
    slots TEXT NOT NULL,  -- JSON: for each column that the study uses, by name, its position in `entries.cells`
    files TEXT NOT NULL  -- JSON: the text of each file that the study names, by name
);

-- A record is one lesion, and its entries are its history. Each entry holds the whole record as it then stood.
CREATE TABLE entries (
    version INTEGER PRIMARY KEY AUTOINCREMENT,
    record INTEGER NOT NULL,  -- its number, which no other record ever had
    current INTEGER NOT NULL,  -- whether it is the record's last entry
    confirmed INTEGER NOT NULL,  -- whether the record is a case
    visit INTEGER NOT NULL,  -- from 1, or 0 for a case that came in a table
    id TEXT NOT NULL,
    key TEXT NOT NULL,  -- the id, case-folded
    cells TEXT NOT NULL,  -- JSON: text for each slot; null, or past the end, where nothing was recorded
    action TEXT NOT NULL,
    time TEXT NOT NULL,
    user TEXT,
    revision INTEGER,  -- from here to `shown`, only where a consult was answered
    status TEXT,
    answer TEXT,
    risk REAL,
    own_call TEXT,
    shown TEXT,  -- JSON: the rest of the answer, with notices as in `revisions.cautions`
    plan TEXT,  -- JSON: the visit's action, recall date, note and decision, if it has any
    closed TEXT,  -- the reason, if the record is closed without an outcome
    basis TEXT,  -- of a case's outcome: 'histology', 'stable', or NULL if it is not stated
    months INTEGER  -- for which it was stable
);
CREATE INDEX entries_by_record ON entries (record);
CREATE INDEX entries_by_key ON entries (key);
CREATE INDEX answered_entries ON entries (record) WHERE revision IS NOT NULL;

-- With the entries, the audit trail: whatever else was done. Only `id` is ever a cell's text.
CREATE TABLE events (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    after INTEGER NOT NULL,  -- the last entry before it
    time TEXT NOT NULL,
    user TEXT,
    action TEXT NOT NULL,
    record INTEGER,
    detail TEXT NOT NULL,
    id TEXT,  -- of a discarded consult
    patient TEXT,  -- a digest of its patient, by which an erasure finds this line
    notice TEXT  -- JSON, in place of a detail that has words of ours. Up to format 3, `detail` held their English.
);

-- Each change of how the casebook runs. Before the first, it is live.
CREATE TABLE modes (
    number INTEGER PRIMARY KEY,
    after INTEGER NOT NULL,  -- the last entry before it
    time TEXT NOT NULL,
    mode TEXT NOT NULL  -- 'live', 'call first' or 'silent'
);

-- Keyed digests of who was erased, by which later imports hold them back. See erased.py.
CREATE TABLE erased (
    subject TEXT NOT NULL,  -- random, and shared by the rows of one record
    record INTEGER,  -- the number that it had
    kind TEXT NOT NULL,  -- 'id', 'patient' or 'row'
    columns TEXT NOT NULL,  -- JSON: for a 'row', the names of the columns whose cells were digested
    secret TEXT NOT NULL,
    digest TEXT NOT NULL,  -- HMAC-SHA-256
    UNIQUE (subject, kind, columns, digest)
);

CREATE TABLE known_columns (name TEXT NOT NULL);  -- of the tables of cases so far, to tell a new one

CREATE TABLE photos (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    record INTEGER NOT NULL,
    visit INTEGER NOT NULL,
    width INTEGER NOT NULL,
    height INTEGER NOT NULL,
    digest TEXT NOT NULL,  -- SHA-256 of the JPEG
    late INTEGER NOT NULL  -- whether it came after the outcome, or over a day after its visit, and so never teaches
);
CREATE INDEX photos_by_record ON photos (record);

-- SQLite keeps the start of a row in a shared page, and leaves stale copies of it when it moves the row. The rest
-- lies in pages of its own, which never move and are zeroed on deletion. The padding puts all of a picture there.
CREATE TABLE pictures (
    photo INTEGER PRIMARY KEY,
    padding BLOB NOT NULL,  -- a page of zeros
    thumbnail BLOB NOT NULL,
    jpeg BLOB NOT NULL
);

CREATE TABLE vectors (
    photo INTEGER NOT NULL,
    encoder TEXT NOT NULL,  -- its identity, a digest of its files
    padding BLOB NOT NULL,  -- as in `pictures`
    vector BLOB NOT NULL,  -- little-endian float16
    PRIMARY KEY (photo, encoder)
);

CREATE TABLE revisions (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    made TEXT NOT NULL,
    refitted TEXT,  -- when an erasure last changed it
    renewed TEXT,  -- when it was last fitted again because its methods had changed
    release TEXT NOT NULL,  -- of the casewise that last fitted it
    method_versions TEXT NOT NULL,  -- JSON: of each class in `models`; see format/states.py
    format INTEGER NOT NULL,  -- of the casebook, when it was fitted
    study INTEGER NOT NULL,
    encoder TEXT,  -- as in `vectors`, if it was given photos
    photos TEXT,  -- and then whether they count: 'counted', 'no gain' or 'too few'
    recipe TEXT NOT NULL,  -- JSON
    figures TEXT NOT NULL,  -- JSON
    cautions TEXT NOT NULL,  -- JSON: notices, by code and parts; up to format 2, their English
    cases INTEGER NOT NULL,
    checksum TEXT NOT NULL,  -- of `models` and the revision's arrays
    versions TEXT NOT NULL,  -- JSON: the entries that it learned from
    models TEXT NOT NULL  -- JSON: see format/codec.py
);

CREATE TABLE arrays (
    revision INTEGER NOT NULL,
    position INTEGER NOT NULL,
    npy BLOB NOT NULL,
    PRIMARY KEY (revision, position)
);

CREATE TABLE users (
    key TEXT PRIMARY KEY,  -- equal for all spellings of the name
    name TEXT NOT NULL,
    role TEXT NOT NULL,
    password TEXT,  -- a scrypt hash, or NULL if only a proxy signs them in
    stamp TEXT NOT NULL,  -- renewed to end their sessions
    added TEXT NOT NULL
);

CREATE TABLE tokens (
    key TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    digest TEXT NOT NULL,  -- SHA-256
    added TEXT NOT NULL,
    keeps_consults INTEGER NOT NULL DEFAULT 0  -- whether it may save, read and confirm them, or only diagnose
);
