-- +goose Up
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
DROP TABLE signing_keys;
