-- +goose NO TRANSACTION
-- +goose Up
-- Every step lets writers carry on, and may be repeated. A build that fails leaves
-- an invalid index behind, so each index is dropped first.

-- +goose StatementBegin
DO $$
DECLARE
    done text := '';
BEGIN
    WHILE done IS NOT NULL LOOP
        COMMIT;
        SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
        SET LOCAL lock_timeout = '3s';
        -- FOR SHARE keeps a license from changing between this read and the commit.
        WITH batch AS (SELECT id, consumer_id, domains, created_at FROM licenses WHERE id > done ORDER BY id LIMIT 1000 FOR SHARE),
        copied AS (INSERT INTO license_domains SELECT consumer_id, unnest(domains), created_at, id FROM batch ON CONFLICT DO NOTHING)
        SELECT max(id) INTO done FROM batch;
    END LOOP;
END $$;
-- +goose StatementEnd

DROP INDEX CONCURRENTLY IF EXISTS licenses_by_production_domain;
CREATE INDEX CONCURRENTLY licenses_by_production_domain ON licenses (consumer_id, (domains[1]), created_at, id);
DROP INDEX CONCURRENTLY IF EXISTS licenses_by_status;
CREATE INDEX CONCURRENTLY licenses_by_status ON licenses (consumer_id,
    (CASE WHEN suspended THEN 'suspended' WHEN coalesce(grace_until, expires_at) <= judged_at THEN 'expired' ELSE 'active' END), created_at, id);
DROP INDEX CONCURRENTLY IF EXISTS licenses_to_judge;
CREATE INDEX CONCURRENTLY licenses_to_judge ON licenses ((coalesce(grace_until, expires_at))) WHERE coalesce(grace_until, expires_at) > judged_at;

DROP INDEX CONCURRENTLY IF EXISTS events_by_consumer_type;
CREATE INDEX CONCURRENTLY events_by_consumer_type ON events (consumer_id, type, position) WHERE position IS NOT NULL;
DROP INDEX CONCURRENTLY IF EXISTS events_by_consumer_subject;
CREATE INDEX CONCURRENTLY events_by_consumer_subject ON events (consumer_id, subject_id, position) WHERE position IS NOT NULL;

DROP INDEX CONCURRENTLY IF EXISTS operations_by_status;
CREATE INDEX CONCURRENTLY operations_by_status ON operations (
    (CASE WHEN finished_at IS NULL AND state <> 'needs_review' THEN 'pending' ELSE state END), created_at, id);
DROP INDEX CONCURRENTLY IF EXISTS operations_by_consumer_status;
CREATE INDEX CONCURRENTLY operations_by_consumer_status ON operations (consumer_id,
    (CASE WHEN finished_at IS NULL AND state <> 'needs_review' THEN 'pending' ELSE state END), created_at, id);

-- An outage, or clients that poll for a 304, can make a 200 as rare as any status.
DROP INDEX CONCURRENTLY IF EXISTS requests_by_any_status;
CREATE INDEX CONCURRENTLY requests_by_any_status ON requests (status, id);
DROP INDEX CONCURRENTLY IF EXISTS requests_by_status;

-- +goose Down
DROP INDEX CONCURRENTLY IF EXISTS requests_by_status;
CREATE INDEX CONCURRENTLY requests_by_status ON requests (status, id) WHERE status <> 200;
DROP INDEX CONCURRENTLY IF EXISTS requests_by_any_status;
DROP INDEX CONCURRENTLY IF EXISTS operations_by_consumer_status;
DROP INDEX CONCURRENTLY IF EXISTS operations_by_status;
DROP INDEX CONCURRENTLY IF EXISTS events_by_consumer_subject;
DROP INDEX CONCURRENTLY IF EXISTS events_by_consumer_type;
DROP INDEX CONCURRENTLY IF EXISTS licenses_to_judge;
DROP INDEX CONCURRENTLY IF EXISTS licenses_by_status;
DROP INDEX CONCURRENTLY IF EXISTS licenses_by_production_domain;
