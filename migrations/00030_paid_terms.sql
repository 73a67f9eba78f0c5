-- +goose Up
-- keyward: stop replicas

-- Postgres refuses to read any member of a JSON value that holds \u0000, as a stored entitlement may.
-- Statements read these columns instead of the plan's terms.
ALTER TABLE plans
    ADD COLUMN trial boolean GENERATED ALWAYS AS ((replace(terms::text, '\u0000', '\u0020')::json->>'trial')::boolean) STORED,
    ADD COLUMN max_activations integer GENERATED ALWAYS AS ((replace(terms::text, '\u0000', '\u0020')::json->>'max_activations')::integer) STORED;

-- +goose StatementBegin
CREATE OR REPLACE FUNCTION tally_rows() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO tally_changes SELECT consumer_id, measure, day, sum(n) * TG_ARGV[0]::int
    FROM changed, LATERAL (
        SELECT * FROM tallies_of(created_at, suspended, coalesce(grace_until, expires_at), plan_id)
        UNION ALL SELECT 'trials', (created_at AT TIME ZONE 'UTC')::date, 1
        WHERE TG_OP = 'INSERT' AND (trial_of <> '' OR (SELECT trial FROM plans WHERE id = plan_id))) t
    GROUP BY 1, 2, 3;
    RETURN NULL;
END $$;
-- +goose StatementEnd
-- +goose StatementBegin
CREATE OR REPLACE FUNCTION tally_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO tally_changes SELECT NEW.consumer_id, measure, day, sum(n) FROM (
        SELECT * FROM tallies_of(NEW.created_at, NEW.suspended, coalesce(NEW.grace_until, NEW.expires_at), NEW.plan_id)
        UNION ALL SELECT measure, day, -n FROM tallies_of(OLD.created_at, OLD.suspended, coalesce(OLD.grace_until, OLD.expires_at), OLD.plan_id)
        UNION ALL SELECT 'converted', (now() AT TIME ZONE 'UTC')::date, 1
        WHERE OLD.plan_id IS DISTINCT FROM NEW.plan_id AND (SELECT trial FROM plans WHERE id = OLD.plan_id)
            AND (SELECT trial FROM plans WHERE id = NEW.plan_id) IS NOT TRUE) t
    GROUP BY 2, 3 HAVING sum(n) <> 0;
    RETURN NULL;
END $$;
-- +goose StatementEnd

ALTER TABLE licenses
    -- 0 stands for the day of created_at.
    ADD COLUMN billing_day smallint NOT NULL DEFAULT 0,
    -- Set once another license has had a key with the same corrected form.
    ADD COLUMN exact_key boolean NOT NULL DEFAULT false;

-- This repeats license.CorrectedKey.
CREATE FUNCTION corrected_key(key text) RETURNS text LANGUAGE sql IMMUTABLE
RETURN CASE WHEN replace(key, '-', '') COLLATE "C" ~ '^[A-Za-z0-8]{25}$'
    THEN regexp_replace(translate(upper(replace(key, '-', '') COLLATE "C"), '018', 'OIB'), '(.....)(?!$)', '\1-', 'g')
    ELSE upper(replace(key, '-', '') COLLATE "C") END;

-- The consumer is part of the expression, so that the planner cannot prefer another index that starts with it.
CREATE INDEX licenses_by_corrected_key ON licenses ((consumer_id || ' ' || corrected_key(key))) WHERE corrected_key(key) <> key;

UPDATE licenses SET exact_key = true
WHERE id IN (SELECT unnest(array_agg(id)) FROM licenses GROUP BY consumer_id, corrected_key(key) HAVING count(*) > 1);

ALTER TABLE activations
    -- Whether the seat was taken as a site, rather than by a fingerprint.
    ADD COLUMN by_domain boolean NOT NULL DEFAULT false,
    ADD COLUMN short_certificates boolean NOT NULL DEFAULT false;

UPDATE activations a SET by_domain = true FROM licenses l JOIN plans p ON p.id = l.plan_id
WHERE l.id = a.license_id AND p.by_domain AND a.domain IN (a.fingerprint, 'www.' || a.fingerprint);

-- The seats that their holders have freed, and until when a certificate of each may last.
CREATE TABLE outstanding_certificates (
    license_id  text COLLATE "C" NOT NULL REFERENCES licenses ON DELETE CASCADE,
    -- An import stores a license's whole count in one row, whose fingerprint is empty.
    fingerprint text COLLATE "C" NOT NULL,
    count       integer NOT NULL DEFAULT 1,
    until       timestamptz NOT NULL,
    PRIMARY KEY (license_id, fingerprint)
);

-- What is added to the meter's limit in the period that is counted.
ALTER TABLE meter_counts ADD COLUMN top_up bigint NOT NULL DEFAULT 0;

-- +goose Down
ALTER TABLE meter_counts DROP COLUMN top_up;
DROP TABLE outstanding_certificates;
ALTER TABLE activations DROP COLUMN by_domain, DROP COLUMN short_certificates;
DROP FUNCTION corrected_key CASCADE;
ALTER TABLE licenses DROP COLUMN billing_day, DROP COLUMN exact_key;

-- +goose StatementBegin
CREATE OR REPLACE FUNCTION tally_rows() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO tally_changes SELECT consumer_id, measure, day, sum(n) * TG_ARGV[0]::int
    FROM changed, LATERAL (
        SELECT * FROM tallies_of(created_at, suspended, coalesce(grace_until, expires_at), plan_id)
        UNION ALL SELECT 'trials', (created_at AT TIME ZONE 'UTC')::date, 1
        WHERE TG_OP = 'INSERT' AND (trial_of <> '' OR (SELECT terms->>'trial' = 'true' FROM plans WHERE id = plan_id))) t
    GROUP BY 1, 2, 3;
    RETURN NULL;
END $$;
-- +goose StatementEnd
-- +goose StatementBegin
CREATE OR REPLACE FUNCTION tally_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO tally_changes SELECT NEW.consumer_id, measure, day, sum(n) FROM (
        SELECT * FROM tallies_of(NEW.created_at, NEW.suspended, coalesce(NEW.grace_until, NEW.expires_at), NEW.plan_id)
        UNION ALL SELECT measure, day, -n FROM tallies_of(OLD.created_at, OLD.suspended, coalesce(OLD.grace_until, OLD.expires_at), OLD.plan_id)
        UNION ALL SELECT 'converted', (now() AT TIME ZONE 'UTC')::date, 1
        WHERE OLD.plan_id IS DISTINCT FROM NEW.plan_id AND (SELECT terms->>'trial' = 'true' FROM plans WHERE id = OLD.plan_id)
            AND (SELECT terms->>'trial' = 'true' FROM plans WHERE id = NEW.plan_id) IS NOT TRUE) t
    GROUP BY 2, 3 HAVING sum(n) <> 0;
    RETURN NULL;
END $$;
-- +goose StatementEnd

ALTER TABLE plans DROP COLUMN trial, DROP COLUMN max_activations;
