-- +goose NO TRANSACTION
-- +goose Up
-- A build that fails leaves an invalid index behind, so each is dropped first.
DROP INDEX CONCURRENTLY IF EXISTS operations_by_site;
CREATE INDEX CONCURRENTLY operations_by_site ON operations ((regexp_replace(domain, '^www\.', '')), created_at, id);
DROP INDEX CONCURRENTLY IF EXISTS operations_by_consumer_site;
CREATE INDEX CONCURRENTLY operations_by_consumer_site ON operations (consumer_id, (regexp_replace(domain, '^www\.', '')), created_at, id);
DROP INDEX CONCURRENTLY IF EXISTS operations_by_request;
CREATE INDEX CONCURRENTLY operations_by_request ON operations ((actor->>'request_id'));
DROP INDEX CONCURRENTLY IF EXISTS operations_given_up;
CREATE INDEX CONCURRENTLY operations_given_up ON operations (finished_at) WHERE state = 'failed' AND async;
DROP INDEX CONCURRENTLY IF EXISTS events_by_time;
CREATE INDEX CONCURRENTLY events_by_time ON events (created_at, id) WHERE position IS NOT NULL;
DROP INDEX CONCURRENTLY IF EXISTS events_by_consumer_time;
CREATE INDEX CONCURRENTLY events_by_consumer_time ON events (consumer_id, created_at, id) WHERE position IS NOT NULL;
DROP INDEX CONCURRENTLY IF EXISTS requests_of_clients;
CREATE INDEX CONCURRENTLY requests_of_clients ON requests (id) WHERE route NOT LIKE '/admin%' AND route NOT IN ('/healthz', '/readyz');
DROP INDEX CONCURRENTLY IF EXISTS river_job_by_delivery;
CREATE INDEX CONCURRENTLY river_job_by_delivery ON river_job ((args->>'webhook_id'), (args->>'event_id')) WHERE finalized_at IS NULL;

-- +goose Down
DROP INDEX CONCURRENTLY IF EXISTS operations_by_site;
DROP INDEX CONCURRENTLY IF EXISTS operations_by_consumer_site;
DROP INDEX CONCURRENTLY IF EXISTS operations_by_request;
DROP INDEX CONCURRENTLY IF EXISTS operations_given_up;
DROP INDEX CONCURRENTLY IF EXISTS events_by_time;
DROP INDEX CONCURRENTLY IF EXISTS events_by_consumer_time;
DROP INDEX CONCURRENTLY IF EXISTS requests_of_clients;
DROP INDEX CONCURRENTLY IF EXISTS river_job_by_delivery;
