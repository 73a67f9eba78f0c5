-- +goose NO TRANSACTION
-- +goose Up
-- +goose StatementBegin
DO $$ BEGIN
    -- Every write reads webhooks, and would queue behind a long wait here.
    SET LOCAL lock_timeout = '3s';
    ALTER TABLE webhooks
        -- Not "active": the previous release joins consumers, and leaves that name unqualified.
        ADD COLUMN IF NOT EXISTS disabled     boolean NOT NULL DEFAULT false,
        -- What the endpoint last asked for with Retry-After.
        ADD COLUMN IF NOT EXISTS paused_until timestamptz,
        ADD COLUMN IF NOT EXISTS header_names text[] NOT NULL DEFAULT '{}',
        ADD COLUMN IF NOT EXISTS headers      bytea;
END $$;
-- +goose StatementEnd

-- A build that failed leaves an invalid index behind.
DROP INDEX CONCURRENTLY IF EXISTS river_job_by_webhook;
CREATE INDEX CONCURRENTLY river_job_by_webhook ON river_job ((args->>'webhook_id'), scheduled_at) WHERE state = 'available';

-- +goose Down
DROP INDEX CONCURRENTLY IF EXISTS river_job_by_webhook;
ALTER TABLE webhooks DROP COLUMN disabled, DROP COLUMN paused_until, DROP COLUMN header_names, DROP COLUMN headers;
