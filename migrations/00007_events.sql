-- +goose Up
CREATE TABLE events (
    id          text COLLATE "C" PRIMARY KEY,
    -- The order of inserts, which is not the order of commits.
    serial      bigint GENERATED ALWAYS AS IDENTITY,
    -- The order in which readers see events. number_events gives it after the
    -- commit, so no event ever appears behind a reader's cursor.
    position    bigint CONSTRAINT events_position_unique UNIQUE,
    type        text NOT NULL,
    -- Empty for an event of the service itself. The trail outlives a consumer.
    consumer_id text COLLATE "C" NOT NULL,
    subject_id  text COLLATE "C" NOT NULL,
    actor       json NOT NULL,
    details     json NOT NULL,
    created_at  timestamptz NOT NULL DEFAULT now()
);
CREATE SEQUENCE event_positions OWNED BY events.position;
CREATE INDEX events_unnumbered ON events (serial) WHERE position IS NULL;
CREATE INDEX events_by_consumer ON events (consumer_id, position) WHERE position IS NOT NULL;
CREATE INDEX events_by_subject ON events (subject_id, position) WHERE position IS NOT NULL;
CREATE INDEX events_by_type ON events (type, position) WHERE position IS NOT NULL;

-- +goose StatementBegin
CREATE FUNCTION number_events() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF EXISTS (SELECT FROM events WHERE position IS NULL) THEN
        -- One numbering commits before the next begins.
        PERFORM pg_advisory_xact_lock('events'::regclass::bigint);
        UPDATE events e SET position = numbered.position
        FROM (SELECT id, nextval('event_positions') AS position
              FROM (SELECT id FROM events WHERE position IS NULL ORDER BY serial LIMIT 5000) oldest) numbered
        WHERE e.id = numbered.id;
    END IF;
END $$;
-- +goose StatementEnd

CREATE TABLE webhooks (
    id          text COLLATE "C" PRIMARY KEY,
    consumer_id text COLLATE "C" NOT NULL REFERENCES consumers ON DELETE CASCADE,
    url         text NOT NULL,
    -- Empty for all types.
    events      text[] NOT NULL,
    secret      bytea NOT NULL,
    created_at  timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX webhooks_by_consumer ON webhooks (consumer_id, created_at, id);

CREATE TABLE webhook_attempts (
    id          text COLLATE "C" PRIMARY KEY,
    webhook_id  text COLLATE "C" NOT NULL REFERENCES webhooks ON DELETE CASCADE,
    event_id    text COLLATE "C" NOT NULL,
    event_type  text NOT NULL,
    attempt     integer NOT NULL,
    -- 0 if no answer came.
    status      integer NOT NULL,
    error       text NOT NULL,
    duration    interval NOT NULL,
    created_at  timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX webhook_attempts_by_webhook ON webhook_attempts (webhook_id, created_at, id);
CREATE INDEX webhook_attempts_by_age ON webhook_attempts (created_at);

-- +goose Down
DROP TABLE webhook_attempts, webhooks, events;
DROP FUNCTION number_events;
