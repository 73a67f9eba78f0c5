-- +goose Up
SET LOCAL lock_timeout = '3s';

-- This repeats the stripe_prices of each plan's terms, so that a price belongs to one plan.
CREATE TABLE stripe_prices (
    consumer_id text COLLATE "C" NOT NULL,
    price       text COLLATE "C" NOT NULL,
    plan_id     text COLLATE "C" NOT NULL REFERENCES plans ON DELETE CASCADE,
    CONSTRAINT stripe_prices_unique PRIMARY KEY (consumer_id, price)
);
CREATE INDEX stripe_prices_by_plan ON stripe_prices (plan_id);

CREATE TABLE stripe_endpoints (
    -- The consumer's id.
    id             text COLLATE "C" PRIMARY KEY CONSTRAINT stripe_endpoints_consumer REFERENCES consumers ON DELETE CASCADE,
    signing_secret bytea NOT NULL,
    livemode       boolean NOT NULL,
    updated_at     timestamptz NOT NULL DEFAULT now(),
    -- The last delivery that this secret verified.
    last_event_at  timestamptz
);

-- What the newest event of each subscription said.
CREATE TABLE stripe_subscriptions (
    consumer_id text COLLATE "C" NOT NULL REFERENCES consumers ON DELETE CASCADE,
    id          text COLLATE "C" NOT NULL,
    as_of       timestamptz NOT NULL,
    renews      boolean NOT NULL,
    PRIMARY KEY (consumer_id, id)
);

-- What each subscription was for, at each of its latest changes.
CREATE TABLE stripe_subscription_items (
    consumer_id     text COLLATE "C" NOT NULL REFERENCES consumers ON DELETE CASCADE,
    subscription_id text COLLATE "C" NOT NULL,
    as_of           timestamptz NOT NULL,
    items           json NOT NULL,
    PRIMARY KEY (consumer_id, subscription_id, as_of)
);

-- The events that could not be used yet.
CREATE TABLE stripe_kept_events (
    consumer_id text COLLATE "C" NOT NULL REFERENCES consumers ON DELETE CASCADE,
    id          text COLLATE "C" NOT NULL,
    type        text COLLATE "C" NOT NULL,
    object_id   text COLLATE "C" NOT NULL,
    reference   text COLLATE "C" NOT NULL,
    happened_at timestamptz NOT NULL,
    event       json NOT NULL,
    reason      text NOT NULL,
    created_at  timestamptz NOT NULL DEFAULT now(),
    -- When it is tried again.
    due_at      timestamptz NOT NULL,
    PRIMARY KEY (consumer_id, id),
    -- Stripe may send one event under several ids.
    UNIQUE (consumer_id, type, object_id)
);
CREATE INDEX stripe_kept_events_by_age ON stripe_kept_events (consumer_id, created_at, id);
CREATE INDEX stripe_kept_events_by_reference ON stripe_kept_events (consumer_id, reference);
CREATE INDEX stripe_kept_events_due ON stripe_kept_events (due_at);

-- A new or changed plan may be what a kept event was waiting for.
-- +goose StatementBegin
CREATE FUNCTION retry_stripe_events() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE stripe_kept_events SET due_at = now() WHERE consumer_id IN (SELECT consumer_id FROM written);
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER new_plans_retry_stripe_events AFTER INSERT ON plans
    REFERENCING NEW TABLE AS written FOR EACH STATEMENT EXECUTE FUNCTION retry_stripe_events();
CREATE TRIGGER changed_plans_retry_stripe_events AFTER UPDATE ON plans
    REFERENCING NEW TABLE AS written FOR EACH STATEMENT EXECUTE FUNCTION retry_stripe_events();

-- +goose Down
DROP FUNCTION retry_stripe_events CASCADE;
DROP TABLE stripe_kept_events, stripe_subscription_items, stripe_subscriptions, stripe_endpoints, stripe_prices;
