-- +goose Up
CREATE TABLE licenses (
    id          text COLLATE "C" PRIMARY KEY,
    consumer_id text COLLATE "C" NOT NULL CONSTRAINT licenses_consumer REFERENCES consumers,
    key         text COLLATE "C" NOT NULL,
    name        text NOT NULL,
    domains     text[] COLLATE "C" NOT NULL,
    -- Counts changes, so that a page has an ETag before it is encoded.
    revision    bigint NOT NULL DEFAULT 1,
    created_at  timestamptz NOT NULL DEFAULT now(),
    CONSTRAINT licenses_key_unique UNIQUE (consumer_id, key)
);
CREATE INDEX licenses_by_age ON licenses (consumer_id, created_at, id);
CREATE INDEX licenses_by_domain ON licenses USING gin (domains);

-- +goose Down
DROP TABLE licenses;
