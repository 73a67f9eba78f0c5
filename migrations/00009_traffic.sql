-- +goose Up
-- The request log summed by minute, so that the dashboard never reads the log itself.
CREATE TABLE traffic (
    minute          timestamptz NOT NULL,
    route           text NOT NULL,
    requests        bigint NOT NULL,
    refused         bigint NOT NULL,
    own_errors      bigint NOT NULL,
    postgres_errors bigint NOT NULL,
    provider_errors bigint NOT NULL,
    cache_hits      bigint NOT NULL,
    cache_misses    bigint NOT NULL,
    cache_stale     bigint NOT NULL,
    duration_us     bigint NOT NULL,
    provider_us     bigint NOT NULL,
    -- Requests by duration. The first bucket ends at 100 µs, and each next one 1.35 times later.
    buckets         bigint[] NOT NULL,
    PRIMARY KEY (minute, route)
);

-- +goose Down
DROP TABLE traffic;
