-- +goose Up
SET LOCAL lock_timeout = '3s';

CREATE TABLE plans (
    id          text COLLATE "C" PRIMARY KEY,
    consumer_id text COLLATE "C" NOT NULL REFERENCES consumers ON DELETE CASCADE,
    code        text COLLATE "C" NOT NULL,
    -- The whole plan. The other columns repeat what a statement must know of it.
    terms       json NOT NULL,
    seat_lease  interval,
    by_domain   boolean NOT NULL,
    metered     boolean NOT NULL,
    created_at  timestamptz NOT NULL
);
CREATE UNIQUE INDEX plans_code_unique ON plans (consumer_id, lower(code));
CREATE INDEX plans_by_age ON plans (consumer_id, created_at, id);

ALTER TABLE licenses
    ADD COLUMN plan_id       text COLLATE "C" CONSTRAINT licenses_plan REFERENCES plans,
    ADD COLUMN email         text NOT NULL DEFAULT '',
    ADD COLUMN folded_email  text COLLATE "C" NOT NULL DEFAULT '',
    ADD COLUMN grace         text NOT NULL DEFAULT '',
    ADD COLUMN updates_until timestamptz,
    ADD COLUMN meters        json,
    ADD COLUMN unstarted     json,
    ADD COLUMN trial_of      text COLLATE "C" NOT NULL DEFAULT '',
    -- An expiry up to this time gets no notice: the license came with it, or had it before this column.
    ADD COLUMN notices_after timestamptz NOT NULL DEFAULT now(),
    -- The expiry that each notice was last recorded for.
    ADD COLUMN expiring_noticed timestamptz,
    ADD COLUMN expired_noticed  timestamptz;

ALTER TABLE activations ADD COLUMN last_seen_at timestamptz NOT NULL DEFAULT now();

CREATE TABLE meter_counts (
    license_id text COLLATE "C" NOT NULL REFERENCES licenses ON DELETE CASCADE,
    meter      text COLLATE "C" NOT NULL,
    used       bigint NOT NULL,
    -- The first use in the period that is counted.
    since      timestamptz NOT NULL,
    PRIMARY KEY (license_id, meter)
) WITH (fillfactor = 80); -- room to count without touching the index

CREATE TABLE trials (
    consumer_id text COLLATE "C" NOT NULL REFERENCES consumers ON DELETE CASCADE,
    product     text COLLATE "C" NOT NULL,
    fingerprint text COLLATE "C" NOT NULL,
    -- A trial outlives its license.
    license_id  text COLLATE "C" NOT NULL,
    PRIMARY KEY (consumer_id, product, fingerprint)
);

-- Kept for a day, to hold each address to TRIAL_RATE.
CREATE TABLE trial_starts (
    address text COLLATE "C" NOT NULL,
    at      timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX trial_starts_by_address ON trial_starts (address, at);

-- Set by a certificate that outlasts the usual 30 days.
ALTER TABLE signing_keys ADD COLUMN signed_until timestamptz;

-- +goose Down
ALTER TABLE signing_keys DROP COLUMN signed_until;
DROP TABLE trial_starts, trials, meter_counts;
ALTER TABLE activations DROP COLUMN last_seen_at;
ALTER TABLE licenses DROP COLUMN plan_id, DROP COLUMN email, DROP COLUMN folded_email, DROP COLUMN grace,
    DROP COLUMN updates_until, DROP COLUMN meters, DROP COLUMN unstarted, DROP COLUMN trial_of,
    DROP COLUMN notices_after, DROP COLUMN expiring_noticed, DROP COLUMN expired_noticed;
DROP TABLE plans;
