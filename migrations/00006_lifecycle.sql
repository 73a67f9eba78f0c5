-- +goose Up
ALTER TABLE licenses
    ADD suspended       boolean NOT NULL DEFAULT false,
    ADD expires_at      timestamptz,
    ADD max_activations integer CONSTRAINT licenses_limit_positive CHECK (max_activations > 0),
    -- json, unlike jsonb, gives back every number and string as it was sent.
    ADD entitlements    json NOT NULL DEFAULT '{}',
    ADD metadata        json NOT NULL DEFAULT '{}',
    ADD reference       text COLLATE "C" NOT NULL DEFAULT '',
    -- The name as a search compares it, whatever the database's locale.
    ADD folded_name     text COLLATE "C" NOT NULL DEFAULT '';
UPDATE licenses SET folded_name = lower(name);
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

CREATE TABLE signing_keys (
    id          text COLLATE "C" PRIMARY KEY,
    public_key  bytea NOT NULL,
    -- Erased when the key retires: from then on it only verifies.
    private_key bytea,
    created_at  timestamptz NOT NULL DEFAULT now(),
    retired_at  timestamptz,
    CONSTRAINT signing_keys_retired CHECK ((private_key IS NULL) = (retired_at IS NOT NULL))
);
CREATE UNIQUE INDEX signing_keys_one_current ON signing_keys ((true)) WHERE retired_at IS NULL;

-- +goose Down
DROP TABLE signing_keys, activations;
ALTER TABLE licenses DROP suspended, DROP expires_at, DROP max_activations, DROP entitlements, DROP metadata,
    DROP reference, DROP folded_name;
