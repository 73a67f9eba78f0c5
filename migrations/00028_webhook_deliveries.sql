-- +goose Up
-- keyward: stop replicas

-- The queue of events that are still to be sent to webhooks. A row is deleted
-- when its event has been delivered, dropped or given up.
CREATE TABLE webhook_deliveries (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    -- This is no foreign key, so that deleting a webhook does not have to delete
    -- its whole backlog. The sender drops such deliveries as they fall due.
    webhook_id text COLLATE "C" NOT NULL,
    event_id   text COLLATE "C" NOT NULL,
    -- How many attempts have failed.
    attempts   integer NOT NULL DEFAULT 0,
    -- When a replica may next claim the delivery. For a claimed delivery, this is the end of the lease.
    due_at     timestamptz NOT NULL DEFAULT now(),
    -- Identifies the latest claim. It is null until then, and between two attempts.
    lease      uuid
);
CREATE INDEX webhook_deliveries_by_due_time ON webhook_deliveries (webhook_id, due_at);
CREATE INDEX webhook_deliveries_by_event ON webhook_deliveries (webhook_id, event_id);

-- River counts an attempt when it starts. The attempt of a running job has not failed, and is made again.
INSERT INTO webhook_deliveries (webhook_id, event_id, attempts, due_at)
SELECT args->>'webhook_id', args->>'event_id', CASE state WHEN 'running' THEN greatest(attempt - 1, 0) ELSE attempt END, scheduled_at
FROM river_job WHERE finalized_at IS NULL ORDER BY id;

DROP TABLE river_job, river_leader, river_queue, river_notification, river_migration;
DROP FUNCTION river_job_state_in_bitmask;
DROP TYPE river_job_state;

-- Traffic from before migration 23 has no slowest request. The end of its last bucket in use is the best estimate.
UPDATE traffic SET slowest_us = (
    SELECT coalesce(100 * 1.35 ^ (max(bucket) - 1), 0) FROM generate_subscripts(buckets, 1) bucket WHERE buckets[bucket] > 0)
WHERE slowest_us = 0;

-- +goose Down
-- This restores River's schema as migrations 8, 11 and 24 left it, since their own Down steps expect it.
CREATE TABLE river_migration (
    line       text NOT NULL CONSTRAINT line_length CHECK (char_length(line) > 0 AND char_length(line) < 128),
    version    bigint NOT NULL CONSTRAINT version_gte_1 CHECK (version >= 1),
    created_at timestamptz NOT NULL DEFAULT now(),
    CONSTRAINT river_migration_pkey1 PRIMARY KEY (line, version)
);
INSERT INTO river_migration (line, version) SELECT 'main', generate_series(1, 8);

CREATE UNLOGGED TABLE river_leader (
    elected_at timestamptz NOT NULL,
    expires_at timestamptz NOT NULL,
    leader_id  text NOT NULL CONSTRAINT leader_id_length CHECK (char_length(leader_id) > 0 AND char_length(leader_id) < 128),
    name       text PRIMARY KEY DEFAULT 'default' CONSTRAINT name_length CHECK (name = 'default')
);

CREATE TABLE river_queue (
    name       text PRIMARY KEY,
    created_at timestamptz NOT NULL DEFAULT now(),
    metadata   jsonb NOT NULL DEFAULT '{}',
    paused_at  timestamptz,
    updated_at timestamptz NOT NULL DEFAULT CURRENT_TIMESTAMP
);

CREATE TABLE river_notification (
    id         bigserial PRIMARY KEY,
    created_at timestamptz NOT NULL DEFAULT now(),
    payload    text NOT NULL,
    topic      text NOT NULL CONSTRAINT topic_length CHECK (length(topic) > 0 AND length(topic) < 128)
);
CREATE INDEX river_notification_created_at_idx ON river_notification (created_at);
CREATE INDEX river_notification_topic_id_idx ON river_notification (topic, id);

CREATE TYPE river_job_state AS ENUM ('available', 'cancelled', 'completed', 'discarded', 'pending', 'retryable', 'running', 'scheduled');

-- The mask has one bit for each state, from right to left in the order of the type.
CREATE FUNCTION river_job_state_in_bitmask(bitmask bit(8), state river_job_state) RETURNS boolean LANGUAGE sql IMMUTABLE
AS $$ SELECT get_bit(bitmask, 8 - array_position(enum_range(state), state)) = 1 $$;

CREATE TABLE river_job (
    id            bigserial PRIMARY KEY,
    state         river_job_state NOT NULL DEFAULT 'available',
    attempt       smallint NOT NULL DEFAULT 0,
    max_attempts  smallint NOT NULL DEFAULT 25 CONSTRAINT max_attempts_is_positive CHECK (max_attempts > 0),
    attempted_at  timestamptz,
    created_at    timestamptz NOT NULL DEFAULT now(),
    finalized_at  timestamptz,
    scheduled_at  timestamptz NOT NULL DEFAULT now(),
    priority      smallint NOT NULL DEFAULT 1 CONSTRAINT priority_in_range CHECK (priority >= 1 AND priority <= 4),
    args          jsonb NOT NULL,
    attempted_by  text[],
    errors        jsonb[],
    kind          text NOT NULL CONSTRAINT kind_length CHECK (char_length(kind) > 0 AND char_length(kind) < 128),
    metadata      jsonb NOT NULL DEFAULT '{}',
    queue         text NOT NULL DEFAULT 'default' CONSTRAINT queue_length CHECK (char_length(queue) > 0 AND char_length(queue) < 128),
    tags          varchar(255)[] NOT NULL DEFAULT '{}',
    unique_key    bytea,
    unique_states bit(8),
    CONSTRAINT finalized_or_finalized_at_null CHECK (
        (finalized_at IS NULL AND state NOT IN ('cancelled', 'completed', 'discarded'))
        OR (finalized_at IS NOT NULL AND state IN ('cancelled', 'completed', 'discarded')))
);
CREATE INDEX river_job_kind ON river_job (kind);
CREATE INDEX river_job_state_and_finalized_at_index ON river_job (state, finalized_at) WHERE finalized_at IS NOT NULL;
CREATE INDEX river_job_prioritized_fetching_index ON river_job (state, queue, priority, scheduled_at, id);
CREATE INDEX river_job_args_index ON river_job USING gin (args);
CREATE INDEX river_job_metadata_index ON river_job USING gin (metadata);
CREATE UNIQUE INDEX river_job_unique_idx ON river_job (unique_key)
    WHERE unique_key IS NOT NULL AND unique_states IS NOT NULL AND river_job_state_in_bitmask(unique_states, state);
CREATE INDEX river_job_by_webhook ON river_job ((args->>'webhook_id'), scheduled_at) WHERE state = 'available';
CREATE INDEX river_job_by_delivery ON river_job ((args->>'webhook_id'), (args->>'event_id')) WHERE finalized_at IS NULL;

INSERT INTO river_job (kind, max_attempts, args, attempt, scheduled_at)
SELECT 'webhook_delivery', 14, jsonb_build_object('webhook_id', webhook_id, 'event_id', event_id), attempts, due_at
FROM webhook_deliveries ORDER BY id;
DROP TABLE webhook_deliveries;
