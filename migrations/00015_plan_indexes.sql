-- +goose NO TRANSACTION
-- +goose Up
-- A build that fails leaves an invalid index behind, so each is dropped first.
DROP INDEX CONCURRENTLY IF EXISTS licenses_by_plan;
CREATE INDEX CONCURRENTLY licenses_by_plan ON licenses (plan_id, created_at, id) WHERE plan_id IS NOT NULL;
DROP INDEX CONCURRENTLY IF EXISTS licenses_by_email;
CREATE INDEX CONCURRENTLY licenses_by_email ON licenses (consumer_id, folded_email, created_at, id) WHERE folded_email <> '';
DROP INDEX CONCURRENTLY IF EXISTS licenses_in_expiry_order;
CREATE INDEX CONCURRENTLY licenses_in_expiry_order ON licenses (consumer_id, expires_at, id) WHERE expires_at IS NOT NULL;
DROP INDEX CONCURRENTLY IF EXISTS licenses_expiring;
CREATE INDEX CONCURRENTLY licenses_expiring ON licenses (expires_at)
    WHERE expires_at > notices_after AND expires_at IS DISTINCT FROM expiring_noticed;
DROP INDEX CONCURRENTLY IF EXISTS licenses_expired;
CREATE INDEX CONCURRENTLY licenses_expired ON licenses ((coalesce(grace_until, expires_at)))
    WHERE coalesce(grace_until, expires_at) > notices_after AND expires_at IS DISTINCT FROM expired_noticed;
DROP INDEX CONCURRENTLY IF EXISTS activations_by_last_seen;
CREATE INDEX CONCURRENTLY activations_by_last_seen ON activations (license_id, last_seen_at);
DROP INDEX CONCURRENTLY IF EXISTS licenses_by_expiry;

-- +goose Down
DROP INDEX CONCURRENTLY IF EXISTS licenses_by_expiry;
CREATE INDEX CONCURRENTLY licenses_by_expiry ON licenses (consumer_id, expires_at) WHERE expires_at IS NOT NULL;
DROP INDEX CONCURRENTLY IF EXISTS licenses_by_plan;
DROP INDEX CONCURRENTLY IF EXISTS licenses_by_email;
DROP INDEX CONCURRENTLY IF EXISTS licenses_in_expiry_order;
DROP INDEX CONCURRENTLY IF EXISTS licenses_expiring;
DROP INDEX CONCURRENTLY IF EXISTS licenses_expired;
DROP INDEX CONCURRENTLY IF EXISTS activations_by_last_seen;
