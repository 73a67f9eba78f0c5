-- +goose Up
CREATE TABLE operations (
    id              text COLLATE "C" PRIMARY KEY,
    -- A finished write outlives its consumer: the account may be shared.
    consumer_id     text COLLATE "C" CONSTRAINT operations_consumer REFERENCES consumers ON DELETE SET NULL,
    account         text COLLATE "C" NOT NULL,
    -- Who asked for it, for the event of its outcome.
    actor           json NOT NULL DEFAULT '{"type": "system"}',
    kind            text NOT NULL,
    async           boolean NOT NULL,
    idempotency_key text NOT NULL,
    change          json NOT NULL,
    domain          text NOT NULL,
    -- The production domain that nothing else may buy while this is unresolved.
    claim           text COLLATE "C",
    license_id      text COLLATE "C" NOT NULL,

    state           text NOT NULL,
    -- Every change of state names the lease that it saw, and replaces it.
    lease           text NOT NULL,
    -- The end of the lease; for an unknown outcome, the next look-up.
    due_at          timestamptz NOT NULL,
    -- From when absence is proof. NULL if it was never sent.
    settle_at       timestamptz,
    license         json,
    error           json,
    created_at      timestamptz NOT NULL DEFAULT now(),
    finished_at     timestamptz,
    CONSTRAINT operations_state CHECK (CASE WHEN finished_at IS NULL
        THEN state IN ('queued', 'checking', 'sent', 'unknown', 'needs_review')
        ELSE state IN ('succeeded', 'failed', 'canceled') END)
);
-- The promise itself. A consumer's claim holds even if its credential changes.
CREATE UNIQUE INDEX operations_account_claim ON operations (account, claim) WHERE finished_at IS NULL;
CREATE UNIQUE INDEX operations_consumer_claim ON operations (consumer_id, claim) WHERE finished_at IS NULL;

CREATE INDEX operations_moving ON operations (license_id) WHERE finished_at IS NULL AND license_id <> '';
CREATE INDEX operations_queue ON operations (account, due_at) WHERE state = 'queued';
CREATE INDEX operations_due ON operations (due_at) WHERE state IN ('checking', 'sent', 'unknown');
CREATE INDEX operations_confirmed ON operations (account, finished_at) WHERE state = 'succeeded';
CREATE INDEX operations_by_consumer ON operations (consumer_id, created_at, id);
CREATE INDEX operations_by_age ON operations (created_at, id);

CREATE TABLE idempotency_keys (
    consumer_id  text COLLATE "C" NOT NULL CONSTRAINT idempotency_keys_consumer REFERENCES consumers ON DELETE CASCADE,
    key          text COLLATE "C" NOT NULL,
    fingerprint  bytea NOT NULL,
    operation_id text NOT NULL,
    -- Both are NULL until the operation succeeds, so a key in use never expires.
    receipt      json,
    expires_at   timestamptz,
    PRIMARY KEY (consumer_id, key)
);
CREATE INDEX idempotency_keys_by_expiry ON idempotency_keys (expires_at);

-- +goose Down
DROP TABLE idempotency_keys, operations;
