-- +goose Up
-- These outlast the states unknown and needs_review. ended_by is who canceled the operation or ruled on it.
ALTER TABLE operations
    ADD COLUMN reply_lost boolean NOT NULL DEFAULT false,
    ADD COLUMN ended_by json,
    ADD COLUMN forced boolean NOT NULL DEFAULT false;

UPDATE operations SET reply_lost = true WHERE finished_at IS NULL AND state IN ('unknown', 'needs_review');

-- +goose Down
ALTER TABLE operations DROP COLUMN reply_lost, DROP COLUMN ended_by, DROP COLUMN forced;
