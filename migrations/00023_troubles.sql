-- +goose Up
-- Flushes of the request log would queue behind a long wait here.
SET LOCAL lock_timeout = '3s';
-- The previous release inserts the first 13 columns by position, so these come last and have defaults.
ALTER TABLE traffic
    ADD COLUMN token_errors      bigint NOT NULL DEFAULT 0,
    ADD COLUMN withheld          bigint NOT NULL DEFAULT 0,
    ADD COLUMN slowest_us        bigint NOT NULL DEFAULT 0,
    -- When the last request of each kind ended.
    ADD COLUMN own_error_at      timestamptz NOT NULL DEFAULT '0001-01-01 00:00Z',
    ADD COLUMN postgres_error_at timestamptz NOT NULL DEFAULT '0001-01-01 00:00Z',
    ADD COLUMN served_at         timestamptz NOT NULL DEFAULT '0001-01-01 00:00Z';

-- What has lately gone wrong with each account's calls to its provider, on any replica.
CREATE TABLE troubles (
    account   text COLLATE "C" NOT NULL,
    cause     text NOT NULL,
    detail    text NOT NULL,
    calls     bigint NOT NULL,
    first_at  timestamptz NOT NULL,
    last_at   timestamptz NOT NULL,
    -- Whether a call has gone well since last_at.
    ended     boolean NOT NULL DEFAULT false,
    PRIMARY KEY (account, cause)
);

-- +goose Down
DROP TABLE troubles;
ALTER TABLE traffic DROP COLUMN token_errors, DROP COLUMN withheld, DROP COLUMN slowest_us,
    DROP COLUMN own_error_at, DROP COLUMN postgres_error_at, DROP COLUMN served_at;
