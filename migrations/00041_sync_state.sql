-- +goose Up
ALTER TABLE syncs
    -- When the baseline was listed. NULL before that.
    ADD COLUMN watched_since timestamptz,
    -- The number of the account's rows in sites.
    ADD COLUMN licenses      integer NOT NULL DEFAULT 0,
    -- The first and the last failure since listed_at, and the last one's error. The times are NULL if there was none.
    ADD COLUMN failing_since timestamptz,
    ADD COLUMN failed_at     timestamptz,
    ADD COLUMN failure       text NOT NULL DEFAULT '';

-- Earlier releases did not keep the time of the baseline. The last sync is the earliest time that is certain.
UPDATE syncs SET watched_since = listed_at, licenses = (SELECT count(*) FROM sites WHERE account = syncs.account);

-- +goose Down
ALTER TABLE syncs DROP COLUMN watched_since, DROP COLUMN licenses, DROP COLUMN failing_since, DROP COLUMN failed_at, DROP COLUMN failure;
