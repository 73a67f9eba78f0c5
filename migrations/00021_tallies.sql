-- +goose NO TRANSACTION
-- +goose Up
-- Counts of licenses, so that a page which shows them reads none. The measures are
-- 'issued', 'trials' and 'converted' on their day; 'active', as the change on each
-- day, expiries to come included; and a plan's id, on no day.
-- +goose StatementBegin
DO $migration$ BEGIN
    SET LOCAL lock_timeout = '3s';
    DROP FUNCTION IF EXISTS tallies_of, tally_rows, tally_change CASCADE;
    DROP TABLE IF EXISTS tallies, tally_changes;

    CREATE TABLE tallies (
        consumer_id text COLLATE "C" NOT NULL REFERENCES consumers ON DELETE CASCADE,
        measure     text COLLATE "C" NOT NULL,
        day         date NOT NULL,
        n           bigint NOT NULL,
        PRIMARY KEY (consumer_id, measure, day)
    );
    -- Writers only append here, so none waits for another. A job moves the rows to tallies.
    CREATE TABLE tally_changes (LIKE tallies);
    CREATE INDEX tally_changes_by_consumer ON tally_changes (consumer_id);

    CREATE FUNCTION tallies_of(created_at timestamptz, suspended boolean, ends timestamptz, plan_id text)
    RETURNS TABLE (measure text, day date, n int) LANGUAGE sql IMMUTABLE AS $$
        SELECT * FROM (VALUES
            ('issued', (created_at AT TIME ZONE 'UTC')::date, 1),
            (CASE WHEN NOT suspended THEN 'active' END, (created_at AT TIME ZONE 'UTC')::date, 1),
            (CASE WHEN NOT suspended AND ends IS NOT NULL THEN 'active' END, (greatest(ends, created_at) AT TIME ZONE 'UTC')::date, -1),
            (plan_id, date '-infinity', 1)) t (measure, day, n)
        WHERE measure IS NOT NULL
    $$;

    -- Triggers keep the counts, so they stay true whichever release writes.
    CREATE FUNCTION tally_rows() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN
        INSERT INTO tally_changes SELECT consumer_id, measure, day, sum(n) * TG_ARGV[0]::int
        FROM changed, LATERAL (
            SELECT * FROM tallies_of(created_at, suspended, coalesce(grace_until, expires_at), plan_id)
            UNION ALL SELECT 'trials', (created_at AT TIME ZONE 'UTC')::date, 1
            WHERE TG_OP = 'INSERT' AND (trial_of <> '' OR (SELECT terms->>'trial' = 'true' FROM plans WHERE id = plan_id))) t
        GROUP BY 1, 2, 3;
        RETURN NULL;
    END $$;
    CREATE FUNCTION tally_change() RETURNS trigger LANGUAGE plpgsql AS $$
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
    CREATE TRIGGER tally_added AFTER INSERT ON licenses REFERENCING NEW TABLE AS changed EXECUTE FUNCTION tally_rows('1');
    CREATE TRIGGER tally_removed AFTER DELETE ON licenses REFERENCING OLD TABLE AS changed EXECUTE FUNCTION tally_rows('-1');
    CREATE TRIGGER tally_changed AFTER UPDATE OF created_at, suspended, expires_at, grace_until, plan_id ON licenses FOR EACH ROW
        WHEN ((OLD.created_at, OLD.suspended, OLD.expires_at, OLD.grace_until, OLD.plan_id)
            IS DISTINCT FROM (NEW.created_at, NEW.suspended, NEW.expires_at, NEW.grace_until, NEW.plan_id))
        EXECUTE FUNCTION tally_change();
END $migration$;
-- +goose StatementEnd

-- Writers carry on. This statement sees the licenses and the changes as of one moment, so it counts each once.
WITH seen AS (DELETE FROM tally_changes)
INSERT INTO tallies SELECT consumer_id, measure, day, sum(n)
FROM licenses, tallies_of(created_at, suspended, coalesce(grace_until, expires_at), plan_id) GROUP BY 1, 2, 3;

-- +goose Down
DROP FUNCTION tallies_of, tally_rows, tally_change CASCADE;
DROP TABLE tallies, tally_changes;
