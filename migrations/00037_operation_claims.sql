-- +goose Up
-- keyward: stop replicas
-- A driver decides what a write claims, so the journal stores that and no longer derives it from the domain.
-- wants is the claim that the write takes when it starts. holds is the claim of its license before the write.
ALTER TABLE operations
    ADD COLUMN wants text COLLATE "C" NOT NULL DEFAULT '',
    ADD COLUMN holds text COLLATE "C" NOT NULL DEFAULT '';
UPDATE operations SET
    wants = CASE WHEN change->>'domains' IS NULL THEN '' ELSE regexp_replace(domain, '^www\.', '') END,
    holds = regexp_replace(CASE WHEN change->>'domains' IS NULL THEN domain
        ELSE coalesce(change->'before'->'domains'->>0, '') END, '^www\.', '')
WHERE finished_at IS NULL;

DROP INDEX operations_deleting;
CREATE INDEX operations_deleting ON operations (account, holds) WHERE finished_at IS NULL AND kind = 'delete';
-- A write that claims its own license is the only one on that license, whichever token it came through.
CREATE UNIQUE INDEX operations_license_claim ON operations (claim) WHERE finished_at IS NULL AND claim = license_id;

-- +goose Down
DROP INDEX operations_license_claim;
ALTER TABLE operations DROP COLUMN wants, DROP COLUMN holds;
CREATE INDEX operations_deleting ON operations (account, regexp_replace(domain, '^www\.', ''))
    WHERE finished_at IS NULL AND kind = 'delete';
