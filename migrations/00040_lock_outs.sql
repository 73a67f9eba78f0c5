-- +goose Up
-- When the consumer's latest lock-out ended. It is null if none has.
ALTER TABLE consumers ADD COLUMN let_in_at timestamptz;

-- A kept event may have been waiting for its consumer to be let in, or to be given an ability.
-- +goose StatementBegin
CREATE FUNCTION retry_consumers_stripe_events() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE stripe_kept_events SET due_at = now() WHERE consumer_id = NEW.id;
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER access_retries_stripe_events AFTER UPDATE OF active, abilities ON consumers FOR EACH ROW
    WHEN (NEW.active AND (NOT OLD.active OR NEW.abilities <> OLD.abilities)) EXECUTE FUNCTION retry_consumers_stripe_events();

-- +goose Down
DROP FUNCTION retry_consumers_stripe_events CASCADE;
ALTER TABLE consumers DROP COLUMN let_in_at;
