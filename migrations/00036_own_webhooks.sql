-- +goose Up
-- keyward: stop replicas

-- The token with which a consumer added the webhook itself, or null if an admin
-- added it. This is no foreign key, because a webhook outlives that token.
ALTER TABLE webhooks ADD COLUMN token_id text COLLATE "C";

-- +goose Down
-- Without the column, a consumer's own webhooks would be trusted like an admin's.
DELETE FROM webhooks WHERE token_id IS NOT NULL;
ALTER TABLE webhooks DROP COLUMN token_id;
