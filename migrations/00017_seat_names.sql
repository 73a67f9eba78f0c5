-- +goose NO TRANSACTION
-- +goose Up
-- The form in which fingerprints are compared, as license.SeatName has it. They stay stored as they were sent.
CREATE OR REPLACE FUNCTION seat_name(fingerprint text) RETURNS text LANGUAGE sql IMMUTABLE
RETURN CASE WHEN fingerprint ~ '^\{?[0-9A-Fa-f]{8}(-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}\}?$' THEN lower(btrim(fingerprint, '{}')) ELSE fingerprint END;

DROP INDEX CONCURRENTLY IF EXISTS activations_by_seat_name;
CREATE INDEX CONCURRENTLY activations_by_seat_name ON activations (license_id, seat_name(fingerprint));

-- +goose Down
DROP INDEX CONCURRENTLY IF EXISTS activations_by_seat_name;
DROP FUNCTION IF EXISTS seat_name;
