-- +goose Up
CREATE TABLE licenses (
    id              text COLLATE "C" PRIMARY KEY,
    consumer_id     text COLLATE "C" NOT NULL CONSTRAINT licenses_consumer REFERENCES consumers,
    key             text COLLATE "C" NOT NULL,
    name            text NOT NULL,
    -- The name as a search compares it, whatever the database's locale.
    folded_name     text COLLATE "C" NOT NULL DEFAULT '',
    domains         text[] COLLATE "C" NOT NULL,
    suspended       boolean NOT NULL DEFAULT false,
    expires_at      timestamptz,
    max_activations integer CONSTRAINT licenses_limit_positive CHECK (max_activations > 0),
    reference       text COLLATE "C" NOT NULL DEFAULT '',
    -- json, unlike jsonb, gives back every number and string as it was sent.
    entitlements    json NOT NULL DEFAULT '{}',
    metadata        json NOT NULL DEFAULT '{}',
    -- Counts changes, so that a page has an ETag before it is encoded.
    revision        bigint NOT NULL DEFAULT 1,
    created_at      timestamptz NOT NULL DEFAULT now(),
    CONSTRAINT licenses_key_unique UNIQUE (consumer_id, key)
);
CREATE INDEX licenses_by_age ON licenses (consumer_id, created_at, id);
CREATE INDEX licenses_by_domain ON licenses USING gin (domains);
CREATE INDEX licenses_by_reference ON licenses (consumer_id, reference, created_at, id) WHERE reference <> '';
CREATE INDEX licenses_suspended ON licenses (consumer_id, created_at, id) WHERE suspended;
CREATE INDEX licenses_by_expiry ON licenses (consumer_id, expires_at) WHERE expires_at IS NOT NULL;

CREATE TABLE activations (
    license_id  text COLLATE "C" NOT NULL REFERENCES licenses ON DELETE CASCADE,
    fingerprint text COLLATE "C" NOT NULL,
    id          text COLLATE "C" NOT NULL CONSTRAINT activations_id_unique UNIQUE,
    domain      text NOT NULL,
    label       text NOT NULL,
    created_at  timestamptz NOT NULL,
    PRIMARY KEY (license_id, fingerprint)
);
CREATE INDEX activations_by_age ON activations (license_id, created_at, id);

-- +goose Down
DROP TABLE activations, licenses;
