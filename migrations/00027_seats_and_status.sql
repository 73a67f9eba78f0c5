-- +goose Up
-- keyward: stop replicas

-- Keyward writes grace_until together with expires_at, and nothing reads revision.
DROP FUNCTION move_grace CASCADE;
ALTER TABLE licenses DROP COLUMN revision;

-- The index of statuses holds each license's status as of this time.
ALTER TABLE licenses RENAME judged_at TO status_as_of;
ALTER INDEX licenses_to_judge RENAME TO licenses_to_mark_expired;

-- From here on, a fingerprint is stored as license.SeatName spells it. A license may hold one
-- UUID in several spellings. Those become its oldest seat, with the latest heartbeat, domain and label.
CREATE TEMPORARY TABLE merged_seats ON COMMIT DROP AS
SELECT seat_name(fingerprint) AS name,
    array_agg(id ORDER BY created_at, id) AS ids,
    max(last_seen_at) AS last_seen_at,
    (array_agg(domain ORDER BY domain = '', last_seen_at DESC, created_at DESC))[1] AS domain,
    (array_agg(label ORDER BY label = '', last_seen_at DESC, created_at DESC))[1] AS label
FROM activations
GROUP BY license_id, seat_name(fingerprint)
HAVING bool_or(fingerprint <> seat_name(fingerprint));

DROP INDEX activations_by_seat_name, activations_by_machine;
DROP FUNCTION seat_name;

DELETE FROM activations WHERE id IN (SELECT unnest(ids[2:]) FROM merged_seats);
UPDATE activations a SET fingerprint = m.name, last_seen_at = m.last_seen_at, domain = m.domain, label = m.label
FROM merged_seats m WHERE a.id = m.ids[1];

-- A search finds the licenses of a machine by its fingerprint in any case.
CREATE INDEX activations_by_machine ON activations (lower(fingerprint));

UPDATE licenses l SET seats = (SELECT count(*) FROM activations WHERE license_id = l.id) WHERE seats IS NULL;
ALTER TABLE licenses ALTER seats SET NOT NULL;

-- +goose StatementBegin
CREATE OR REPLACE FUNCTION count_seats() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    change record;
BEGIN
    FOR change IN SELECT license_id, count(*) * TG_ARGV[0]::int AS seats FROM changed GROUP BY license_id LOOP
        UPDATE licenses SET seats = seats + change.seats WHERE id = change.license_id;
    END LOOP;
    RETURN NULL;
END $$;
-- +goose StatementEnd

-- +goose Down
-- Merged seats stay merged. Every license keeps its count, so count_seats can stay as it is.
ALTER TABLE licenses ALTER seats DROP NOT NULL;

CREATE FUNCTION seat_name(fingerprint text) RETURNS text LANGUAGE sql IMMUTABLE
RETURN CASE WHEN fingerprint ~ '^\{?[0-9A-Fa-f]{8}(-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}\}?$' THEN lower(btrim(fingerprint, '{}')) ELSE fingerprint END;
CREATE INDEX activations_by_seat_name ON activations (license_id, seat_name(fingerprint));
DROP INDEX activations_by_machine;
CREATE INDEX activations_by_machine ON activations ((lower(btrim(fingerprint, '{}'))));

ALTER INDEX licenses_to_mark_expired RENAME TO licenses_to_judge;
ALTER TABLE licenses RENAME status_as_of TO judged_at;
ALTER TABLE licenses ADD COLUMN revision bigint NOT NULL DEFAULT 1;

-- +goose StatementBegin
CREATE FUNCTION move_grace() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.grace_until := (NEW.expires_at AT TIME ZONE 'UTC' + NEW.grace::interval) AT TIME ZONE 'UTC';
    RETURN NEW;
END $$;
-- +goose StatementEnd
CREATE TRIGGER grace_follows BEFORE UPDATE OF expires_at ON licenses FOR EACH ROW
    WHEN (NEW.grace <> '' AND NEW.grace = OLD.grace AND NEW.expires_at IS DISTINCT FROM OLD.expires_at
        AND NEW.grace_until IS NOT DISTINCT FROM OLD.grace_until)
    EXECUTE FUNCTION move_grace();
