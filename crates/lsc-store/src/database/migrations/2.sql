-- Each write that a live run has sent. It outlives its run, and its outcome is in the audit.
CREATE TABLE writes (
    run TEXT NOT NULL,
    position BIGINT NOT NULL, -- in the run's journal
    at BIGINT NOT NULL,
    runner TEXT NOT NULL,
    connector TEXT NOT NULL,
    destination TEXT, -- a digest of where the connector led
    account TEXT, -- the system's own name for the account
    digest TEXT, -- of the tool and its arguments; null for a write that may be repeated
    turn BIGINT NOT NULL, -- counts the writes with that digest from 0
    is_refused BIGINT NOT NULL, -- 1 if it certainly changed nothing
    PRIMARY KEY (run, position)
);
-- Of two runs that send the same write at once, only one can take its turn.
CREATE UNIQUE INDEX writes_by_digest ON writes (digest, turn) WHERE digest IS NOT NULL;

-- The migration works out their digests, moves them to writes, and drops this table.
CREATE TABLE earlier_writes AS SELECT at, run, position, body FROM audit WHERE outcome IN ('made', 'unknown');
CREATE INDEX earlier_writes_by_run ON earlier_writes (run, position);

-- The live runs that can write and are not done. A job is a digest of an app and its inputs.
CREATE TABLE jobs (job TEXT NOT NULL, run TEXT NOT NULL, PRIMARY KEY (job, run));

-- The runs of apps with once_per, in the order in which they started. The value is a digest.
CREATE TABLE once_per (value TEXT NOT NULL, turn BIGINT NOT NULL, run TEXT NOT NULL, PRIMARY KEY (value, turn));

-- Each time that the store was found to lack a write which a mark outside it names.
CREATE TABLE restores (lost_at BIGINT PRIMARY KEY, noticed_at BIGINT NOT NULL, is_confirmed BIGINT NOT NULL);

-- The file name of the config that a shared store serves.
CREATE TABLE owner (one BIGINT PRIMARY KEY, config TEXT NOT NULL);

-- The audit's chain.
-- `tables::audit::upgrade` then moves the rows of format 1 into it, since SQLite cannot hash, and drops their table.
ALTER TABLE audit RENAME TO unchained_audit;

-- Rows are only ever added. It outlives the runs that it speaks of.
CREATE TABLE audit (
    chain TEXT NOT NULL, -- a run's id, or the name of a store's chain
    number BIGINT NOT NULL, -- in the chain, from 1
    kind TEXT NOT NULL, -- event, outcome, link or seal
    at BIGINT NOT NULL,
    run TEXT, -- for a link, the chain that it links
    position BIGINT NOT NULL, -- in the run's journal; for an outcome, that of its write; for a link, the chain's length
    turn BIGINT NOT NULL, -- among the events of that position
    app TEXT,
    body BLOB NOT NULL, -- JSON
    outcome TEXT, -- of a write
    reply TEXT, -- JSON
    linked_hash TEXT,
    hash TEXT NOT NULL, -- of the hash of the row before, and the columns above
    PRIMARY KEY (chain, number)
);
CREATE INDEX audit_events ON audit (at, run, position, turn) WHERE kind = 'event';
CREATE INDEX audit_outcomes ON audit (run, position, number) WHERE kind = 'outcome';
CREATE INDEX audit_links ON audit (run, position) WHERE kind = 'link';

-- The head of a run's chain is in the row that each of its commits changes anyway.
ALTER TABLE runs ADD COLUMN audit_length BIGINT NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN audit_hash TEXT NOT NULL DEFAULT '';

-- The head of this store's chain, and of that of each store that has been moved into it.
CREATE TABLE store_chains (name TEXT PRIMARY KEY, length BIGINT NOT NULL, hash TEXT NOT NULL, is_own BIGINT NOT NULL);

-- The web server's requests and forms.

-- Each answer to a request, for as long as its run is kept.
CREATE TABLE decisions (
    run TEXT NOT NULL,
    request BIGINT NOT NULL,
    person TEXT NOT NULL,
    at BIGINT NOT NULL,
    body BLOB NOT NULL, -- JSON
    checksum BIGINT NOT NULL,
    PRIMARY KEY (run, request)
);
CREATE INDEX decisions_by_person ON decisions (person, at);

-- What a search by input looks in. Where it is null, the search reads the run's origin.
ALTER TABLE runs ADD COLUMN inputs TEXT;

-- The web server's schedules, mail and tokens.
ALTER TABLE schedules ADD COLUMN retry TEXT; -- JSON: the slot that is being tried again, and when

-- What has gone wrong, and needs a person.
CREATE TABLE alerts (
    id TEXT PRIMARY KEY,
    owner TEXT NOT NULL,
    at BIGINT NOT NULL,
    run TEXT,
    as_of BIGINT, -- if set, the alert lasts only while its run has this updated_at
    body TEXT NOT NULL -- JSON
);

-- The mail that has yet to be sent, a row for each recipient.
CREATE TABLE outbox (topic TEXT, recipient TEXT, due_at BIGINT NOT NULL, body TEXT NOT NULL, PRIMARY KEY (topic, recipient));
CREATE INDEX outbox_by_time ON outbox (due_at);

-- Format 1 told only runners, and only of requests.
UPDATE runs SET tell_at = updated_at
    WHERE state <> 'done' AND (state = 'interrupted' OR state = 'cancelled' AND sent > 0 OR asked_of <> 'runner');

-- The documents that runs have read, and the files that their runners gave. Each is stored once.
CREATE TABLE documents (sha256 TEXT PRIMARY KEY, body BLOB NOT NULL, checksum BIGINT NOT NULL);
CREATE TABLE run_documents (
    run TEXT NOT NULL,
    name TEXT NOT NULL, -- for a file that the runner gave, the value of its input
    sha256 TEXT NOT NULL REFERENCES documents (sha256),
    size BIGINT NOT NULL,
    PRIMARY KEY (run, sha256, name)
);
CREATE INDEX run_documents_by_hash ON run_documents (sha256);

-- The files that people have put into a form of the web server, while they correct or confirm it.
CREATE TABLE form_uploads (
    person TEXT NOT NULL,
    sha256 TEXT NOT NULL,
    at BIGINT NOT NULL,
    body BLOB NOT NULL,
    checksum BIGINT NOT NULL,
    PRIMARY KEY (person, sha256)
);
