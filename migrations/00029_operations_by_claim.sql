-- +goose Up
-- keyward: stop replicas
-- A queued write waits for an earlier delete of the same site, with or without "www.".
DROP INDEX operations_deleting;
CREATE INDEX operations_deleting ON operations (account, regexp_replace(domain, '^www\.', ''))
    WHERE finished_at IS NULL AND kind = 'delete';

-- +goose Down
DROP INDEX operations_deleting;
CREATE INDEX operations_deleting ON operations (account, domain) WHERE finished_at IS NULL AND kind = 'delete';
