-- +goose Up
SET LOCAL lock_timeout = '3s';

-- A release that knows no grace moves expires_at alone, which would leave a renewed license expired.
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

-- +goose Down
DROP FUNCTION move_grace CASCADE;
