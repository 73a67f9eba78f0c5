-- +goose NO TRANSACTION
-- +goose Up
-- The form in which license.HasKeyEnd compares keys.
CREATE OR REPLACE FUNCTION key_letters(key text) RETURNS text LANGUAGE sql IMMUTABLE
RETURN translate(upper(key COLLATE "C"), '018-', 'OIB');

-- A build that fails leaves an invalid index behind, so each is dropped first. The consumer is part of the
-- expression, so that the planner cannot prefer another index that starts with it.
DROP INDEX CONCURRENTLY IF EXISTS licenses_by_key_end;
CREATE INDEX CONCURRENTLY licenses_by_key_end ON licenses ((consumer_id || ' ' || right(key_letters(key), 3)), created_at, id);
DROP INDEX CONCURRENTLY IF EXISTS operations_by_key;
CREATE INDEX CONCURRENTLY operations_by_key ON operations (idempotency_key) WHERE idempotency_key <> '';

-- The operation that a request repeated or ran into, or ''.
ALTER TABLE requests ADD COLUMN IF NOT EXISTS operation_id text NOT NULL DEFAULT '';

-- +goose Down
ALTER TABLE requests DROP COLUMN IF EXISTS operation_id;
DROP INDEX CONCURRENTLY IF EXISTS operations_by_key;
DROP INDEX CONCURRENTLY IF EXISTS licenses_by_key_end;
DROP FUNCTION IF EXISTS key_letters;
