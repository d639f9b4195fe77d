-- Format 1. Times are ISO 8601, in UTC. `cells` is a JSON list of text, one for each of `casebook.columns`.

CREATE TABLE casebook (  -- one row
    study TEXT NOT NULL,  -- TOML
    columns TEXT NOT NULL,  -- JSON: the names of the columns that the study uses
    files TEXT NOT NULL,  -- JSON: the text of each file that the study names, by name
    in_use INTEGER,  -- the revision that answers
    stamp TEXT NOT NULL  -- renewed whenever the cases change
);

-- A row is one version of a case. A correction adds a row, so that a revision can name what it learned from.
CREATE TABLE cases (
    version INTEGER PRIMARY KEY AUTOINCREMENT,
    number INTEGER NOT NULL,  -- of the case: its first version
    id TEXT NOT NULL COLLATE NOCASE,
    cells TEXT NOT NULL,
    written TEXT NOT NULL,
    current INTEGER NOT NULL DEFAULT 1
);
CREATE INDEX cases_by_id ON cases (id);

CREATE TABLE revisions (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    made TEXT NOT NULL,
    refitted TEXT,  -- when an erasure last changed it
    release TEXT NOT NULL,  -- of casewise
    recipe TEXT NOT NULL,  -- JSON
    figures TEXT NOT NULL,  -- JSON
    cases INTEGER NOT NULL,
    checksum TEXT NOT NULL,  -- of `models` and the revision's arrays
    versions TEXT NOT NULL,  -- JSON: the rows of `cases` that it learned from
    models TEXT NOT NULL  -- JSON: see codec.py
);

CREATE TABLE arrays (
    revision INTEGER NOT NULL,
    position INTEGER NOT NULL,
    npy BLOB NOT NULL,
    PRIMARY KEY (revision, position)
);

CREATE TABLE consults (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    saved TEXT NOT NULL,
    id TEXT NOT NULL COLLATE NOCASE,
    cells TEXT NOT NULL,
    revision INTEGER NOT NULL,
    status TEXT NOT NULL,
    answer TEXT,
    risk REAL,
    own_call TEXT,
    case_number INTEGER  -- once confirmed
);
