-- +goose NO TRANSACTION
-- +goose Up
-- Finds the licenses of a machine. A build that fails leaves an invalid index behind, so it is dropped first.
DROP INDEX CONCURRENTLY IF EXISTS activations_by_machine;
CREATE INDEX CONCURRENTLY activations_by_machine ON activations ((lower(btrim(fingerprint, '{}'))));

-- +goose Down
DROP INDEX CONCURRENTLY IF EXISTS activations_by_machine;
