CREATE TABLE runs (
    id TEXT PRIMARY KEY,
    script TEXT NOT NULL,
    app TEXT,
    dry_run INTEGER NOT NULL,
    status TEXT NOT NULL, -- running, waiting, done or failed
    entries INTEGER NOT NULL, -- the length of its journal
    started_at INTEGER NOT NULL, -- milliseconds since 1970, as every time here
    updated_at INTEGER NOT NULL,
    expires_at INTEGER -- of the request that it waits on
) STRICT, WITHOUT ROWID;

-- The large parts of a run, apart from the row that changes with every step.
-- `source` stays. `snapshot` and `surroundings` are those of its last pause, until `ending` replaces them.
CREATE TABLE parts (
    run TEXT NOT NULL,
    name TEXT NOT NULL,
    body BLOB NOT NULL,
    UNIQUE (run, name)
) STRICT;

CREATE TABLE journal (
    run TEXT NOT NULL,
    position INTEGER NOT NULL,
    recorded_at INTEGER NOT NULL,
    entry TEXT NOT NULL, -- JSON
    UNIQUE (run, position)
) STRICT;
