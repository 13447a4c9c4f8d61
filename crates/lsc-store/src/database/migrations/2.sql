-- Writes that have been sent.
CREATE TABLE digests AS SELECT digest, run, position, at FROM audit WHERE digest IS NOT NULL;
CREATE INDEX digests_by_digest ON digests (digest);
CREATE INDEX digests_by_run ON digests (run);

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

-- The web server's schedules, mail and tokens.
