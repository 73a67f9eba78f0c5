-- +goose NO TRANSACTION
-- +goose Up
-- A build that fails leaves an invalid index behind, so each is dropped first.
DROP INDEX CONCURRENTLY IF EXISTS operations_by_license;
CREATE INDEX CONCURRENTLY operations_by_license ON operations (license_id, finished_at) WHERE state = 'succeeded';
DROP INDEX CONCURRENTLY IF EXISTS operations_deleting;
CREATE INDEX CONCURRENTLY operations_deleting ON operations (account, domain) WHERE finished_at IS NULL AND kind = 'delete';

-- +goose Down
DROP INDEX CONCURRENTLY IF EXISTS operations_by_license;
DROP INDEX CONCURRENTLY IF EXISTS operations_deleting;
