-- +goose Up
-- What admins have ordered. A breaker's own state is not worth keeping.
CREATE TABLE breakers (
    provider text PRIMARY KEY,
    held     boolean NOT NULL,
    -- Counts resets, so that each replica carries out each of them once.
    resets   bigint NOT NULL
);

-- +goose Down
DROP TABLE breakers;
