-- +goose Up
-- keyward: stop replicas

-- The keys that were rotated or deleted, so that an old file cannot bring them back.
CREATE TABLE retired_keys (
    consumer_id text COLLATE "C" NOT NULL REFERENCES consumers ON DELETE CASCADE,
    -- This is license.HashKey of the key.
    hash        text COLLATE "C" NOT NULL,
    -- The license that had the key. The row outlives that license.
    license_id  text COLLATE "C" NOT NULL,
    PRIMARY KEY (consumer_id, hash)
);

-- A license that lifts its plan's limit on seats had the largest integer as its own limit.
ALTER TABLE licenses ADD COLUMN unlimited_activations boolean NOT NULL DEFAULT false;
UPDATE licenses SET unlimited_activations = true, max_activations = NULL WHERE max_activations = 2147483647 AND plan_id IS NOT NULL;

-- An address such as "a..b."@example.com was stored without the quotes that it needs.
CREATE FUNCTION needs_quotes(email text) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN email LIKE '_%@%' AND email !~ '^".*"@[^@]*$' AND email !~ '^[^][ ()<>:;@\\,."]+(\.[^][ ()<>:;@\\,."]+)*@[^@]*$';
CREATE FUNCTION with_quotes(email text) RETURNS text LANGUAGE sql IMMUTABLE
RETURN '"' || regexp_replace(substring(email FROM '^(.*)@'), '(["\\])', '\\\1', 'g') || '"' || substring(email FROM '@[^@]*$');

UPDATE licenses SET email = with_quotes(email), folded_email = with_quotes(folded_email) WHERE needs_quotes(email);
UPDATE tags SET email = with_quotes(email) WHERE needs_quotes(email);
DROP FUNCTION needs_quotes, with_quotes;

-- +goose Down
-- Addresses keep their quotes.
UPDATE licenses SET max_activations = 2147483647 WHERE unlimited_activations AND plan_id IS NOT NULL;
ALTER TABLE licenses DROP COLUMN unlimited_activations;
DROP TABLE retired_keys;
