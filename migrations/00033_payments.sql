-- +goose Up

-- The states in the order in which a payment passes through them.
CREATE TYPE payment_state AS ENUM ('paid', 'disputed', 'dispute_won', 'refunded');

-- What is known about each payment id. A refund can make the row before its payment arrives, and the
-- row outlives its license, so that a repeat of the payment issues no other.
CREATE TABLE payments (
    consumer_id text COLLATE "C" NOT NULL REFERENCES consumers ON DELETE CASCADE,
    id          text COLLATE "C" NOT NULL,
    state       payment_state NOT NULL DEFAULT 'paid',
    -- The payment for which this id is another name. A change of state is passed on to it.
    same_as     text COLLATE "C" NOT NULL DEFAULT '',
    -- The columns below are set when the payment arrives.
    received_at timestamptz,
    reference   text COLLATE "C" NOT NULL DEFAULT '',
    license_id  text COLLATE "C" REFERENCES licenses ON DELETE SET NULL,
    -- This is a license.Purchase.
    purchase    jsonb,
    -- Whether the payment said that its subscription would pay again.
    renews      boolean NOT NULL DEFAULT false,
    PRIMARY KEY (consumer_id, id)
);
CREATE INDEX payments_by_license ON payments (license_id, received_at, id) WHERE license_id IS NOT NULL;
CREATE INDEX payments_by_reference ON payments (consumer_id, reference) WHERE license_id IS NOT NULL;

-- A purchase has the customer's name and address, which must go when the license is deleted.
-- +goose StatementBegin
CREATE FUNCTION forget_purchase() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.purchase := NULL;
    NEW.renews := false;
    RETURN NEW;
END $$;
-- +goose StatementEnd
CREATE TRIGGER forget_purchase BEFORE INSERT OR UPDATE ON payments
    FOR EACH ROW WHEN (NEW.license_id IS NULL) EXECUTE FUNCTION forget_purchase();

-- Set while a license is suspended because none of its payments stands, and not by the vendor's hand.
ALTER TABLE licenses ADD COLUMN unpaid boolean NOT NULL DEFAULT false;
-- Whether a subscription will pay for the license again, or null if nothing has said so.
ALTER TABLE licenses ADD COLUMN renews boolean;

-- +goose Down
ALTER TABLE licenses DROP COLUMN unpaid, DROP COLUMN renews;
DROP TABLE payments;
DROP FUNCTION forget_purchase;
DROP TYPE payment_state;
