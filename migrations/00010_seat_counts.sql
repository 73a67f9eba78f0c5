-- +goose NO TRANSACTION
-- +goose Up
-- Triggers keep the count, so it stays true whichever release changes the seats.
-- +goose StatementBegin
DO $migration$ BEGIN
    -- Fail, and be run again, rather than make every request queue behind a long transaction.
    SET LOCAL lock_timeout = '3s';
    -- NULL until the license's seats first change, so that no row is rewritten here.
    ALTER TABLE licenses ADD COLUMN IF NOT EXISTS seats integer;
    ALTER TABLE licenses ALTER seats SET DEFAULT 0;

    DROP FUNCTION IF EXISTS count_seats CASCADE;
    CREATE FUNCTION count_seats() RETURNS trigger LANGUAGE plpgsql AS $$
    DECLARE
        change record;
    BEGIN
        FOR change IN SELECT license_id, count(*) * TG_ARGV[0]::int AS seats FROM changed GROUP BY license_id LOOP
            UPDATE licenses SET seats = coalesce(seats + change.seats, (SELECT count(*) FROM activations WHERE license_id = change.license_id))
            WHERE id = change.license_id;
        END LOOP;
        RETURN NULL;
    END $$;
    -- An import stores licenses with their counts, which spares each a second write.
    CREATE TRIGGER seats_taken AFTER INSERT ON activations REFERENCING NEW TABLE AS changed
        WHEN (current_setting('keyward.seats_counted', true) IS DISTINCT FROM 'on') EXECUTE FUNCTION count_seats('1');
    CREATE TRIGGER seats_freed AFTER DELETE ON activations
        REFERENCING OLD TABLE AS changed EXECUTE FUNCTION count_seats('-1');
END $migration$;
-- +goose StatementEnd

-- Only many seats are dear to count on demand.
UPDATE licenses l SET seats = counted.seats
FROM (SELECT license_id, count(*) AS seats FROM activations GROUP BY license_id HAVING count(*) > 20) counted
WHERE l.id = counted.license_id AND l.seats IS NULL;

-- +goose Down
DROP FUNCTION count_seats CASCADE;
ALTER TABLE licenses DROP COLUMN seats;
