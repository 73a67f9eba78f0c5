-- +goose Up
-- Replicas write the time here every second. On a standby it shows how far behind that is.
CREATE TABLE pulse (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    at       timestamptz NOT NULL
);

-- The last 100 gaps in the pulse: times in which no heartbeat could be written.
CREATE TABLE outages (
    began timestamptz NOT NULL,
    ended timestamptz PRIMARY KEY
);

-- +goose StatementBegin
CREATE FUNCTION beat() RETURNS timestamptz LANGUAGE plpgsql AS $$
DECLARE
    last timestamptz := (SELECT at FROM pulse FOR UPDATE);
    this timestamptz := clock_timestamp();
BEGIN
    INSERT INTO pulse (at) VALUES (this) ON CONFLICT (only_row) DO UPDATE SET at = this;
    IF last < this - interval '3 seconds' THEN
        INSERT INTO outages VALUES (last, this);
        DELETE FROM outages WHERE ended IN (SELECT ended FROM outages ORDER BY ended DESC OFFSET 100);
    END IF;
    RETURN this;
END $$;
-- +goose StatementEnd

-- A seat that was last seen at this time or before has lapsed. Leases stand still during an outage.
-- Unlike now(), this clock has not stopped while the transaction waited for a lock.
-- +goose StatementBegin
CREATE FUNCTION lease_cutoff(lease interval) RETURNS timestamptz LANGUAGE plpgsql STABLE STRICT AS $$
DECLARE
    cutoff timestamptz := coalesce(
        (SELECT at FROM pulse WHERE pg_is_in_recovery() OR at < statement_timestamp() - interval '3 seconds'),
        statement_timestamp()) - lease;
    outage outages;
BEGIN
    FOR outage IN SELECT * FROM outages ORDER BY ended DESC LOOP
        EXIT WHEN outage.ended <= cutoff;
        cutoff := cutoff - (outage.ended - outage.began);
    END LOOP;
    RETURN cutoff;
END $$;
-- +goose StatementEnd

-- The key that will sign after the next rotation. It is public before then.
CREATE TABLE next_signing_key (
    only_row    boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    id          text COLLATE "C" NOT NULL,
    public_key  bytea NOT NULL,
    private_key bytea NOT NULL
);

-- +goose Down
DROP FUNCTION lease_cutoff, beat;
DROP TABLE next_signing_key, outages, pulse;
