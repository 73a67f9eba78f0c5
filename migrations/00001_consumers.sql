-- +goose Up
CREATE TABLE consumers (
    id                    text COLLATE "C" PRIMARY KEY,
    name                  text NOT NULL CONSTRAINT consumers_name_unique UNIQUE,
    provider              text NOT NULL,
    -- The provider plus a hash of the credential, or of the id if there is none.
    account               text COLLATE "C" NOT NULL,
    credential            bytea,
    abilities             text[] NOT NULL,
    rate_limit_per_minute integer NOT NULL CONSTRAINT consumers_rate_positive CHECK (rate_limit_per_minute > 0),
    active                boolean NOT NULL DEFAULT true,
    -- Counts changes, so that a replica can tell whether its copy still holds.
    revision              bigint NOT NULL DEFAULT 1,
    created_at            timestamptz NOT NULL DEFAULT now(),
    updated_at            timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX consumers_by_age ON consumers (created_at, id);

CREATE TABLE tokens (
    id           text COLLATE "C" PRIMARY KEY,
    consumer_id  text COLLATE "C" NOT NULL CONSTRAINT tokens_consumer REFERENCES consumers ON DELETE CASCADE,
    hash         bytea NOT NULL CONSTRAINT tokens_hash_unique UNIQUE,
    name         text NOT NULL,
    -- NULL follows the consumer's.
    abilities    text[],
    expires_at   timestamptz,
    last_used_at timestamptz,
    created_at   timestamptz NOT NULL DEFAULT now()
) WITH (fillfactor = 80); -- room to update last_used_at without touching an index
CREATE INDEX tokens_by_consumer ON tokens (consumer_id, created_at, id);

-- +goose Down
DROP TABLE tokens, consumers;
