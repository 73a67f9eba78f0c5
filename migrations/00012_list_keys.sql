-- +goose Up
-- Fail, and be run again, rather than make every request queue behind a long transaction.
SET LOCAL lock_timeout = '3s';

-- An index cannot read the clock. It can hold a license's status as of this time,
-- which a job moves on once the license has expired.
ALTER TABLE licenses ADD COLUMN judged_at timestamptz NOT NULL DEFAULT now();
-- If this is set, it ends the license in place of expires_at.
ALTER TABLE licenses ADD COLUMN grace_until timestamptz;

-- The licenses of each domain in the order of a list, which no index on an array
-- can give. Triggers keep it, so it is true whichever release writes.
CREATE TABLE license_domains (
    consumer_id text COLLATE "C" NOT NULL,
    domain      text COLLATE "C" NOT NULL,
    created_at  timestamptz NOT NULL,
    license_id  text COLLATE "C" NOT NULL,
    PRIMARY KEY (consumer_id, domain, created_at, license_id)
);

-- +goose StatementBegin
CREATE FUNCTION add_license_domains() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO license_domains SELECT consumer_id, unnest(domains), created_at, id FROM added ON CONFLICT DO NOTHING;
    RETURN NULL;
END $$;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE FUNCTION replace_license_domains() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM license_domains
    WHERE consumer_id = OLD.consumer_id AND domain = ANY(OLD.domains) AND created_at = OLD.created_at AND license_id = OLD.id;
    -- After a delete NEW is null, and has no domains.
    INSERT INTO license_domains SELECT NEW.consumer_id, unnest(NEW.domains), NEW.created_at, NEW.id ON CONFLICT DO NOTHING;
    RETURN NULL;
END $$;
-- +goose StatementEnd

CREATE TRIGGER domains_added AFTER INSERT ON licenses REFERENCING NEW TABLE AS added
    FOR EACH STATEMENT EXECUTE FUNCTION add_license_domains();
CREATE TRIGGER domains_changed AFTER UPDATE OF domains, created_at ON licenses
    FOR EACH ROW WHEN (OLD.domains <> NEW.domains OR OLD.created_at <> NEW.created_at) EXECUTE FUNCTION replace_license_domains();
CREATE TRIGGER domains_removed AFTER DELETE ON licenses
    FOR EACH ROW EXECUTE FUNCTION replace_license_domains();

-- +goose Down
SET LOCAL lock_timeout = '3s';
DROP FUNCTION add_license_domains, replace_license_domains CASCADE;
DROP TABLE license_domains;
ALTER TABLE licenses DROP COLUMN judged_at, DROP COLUMN grace_until;
