-- +goose Up
-- The provider's own name for the account, or '' if the token alone names it. It is no secret.
ALTER TABLE consumers ADD COLUMN provider_account text NOT NULL DEFAULT '';

-- +goose Down
ALTER TABLE consumers DROP COLUMN provider_account;
