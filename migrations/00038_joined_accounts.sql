-- +goose NO TRANSACTION
-- +goose Up
-- The oldest licenses in each account's latest list.
CREATE TABLE IF NOT EXISTS account_samples (
    account    text COLLATE "C" NOT NULL,
    license_id text COLLATE "C" NOT NULL,
    PRIMARY KEY (account, license_id)
);
CREATE INDEX IF NOT EXISTS account_samples_by_license ON account_samples (license_id);

-- The accounts that have listed the same license. Each pair has a row in both directions.
CREATE TABLE IF NOT EXISTS joined_accounts (
    account text COLLATE "C" NOT NULL,
    other   text COLLATE "C" NOT NULL,
    PRIMARY KEY (account, other)
);

-- A build that fails leaves an invalid index behind, so the index is dropped first.
DROP INDEX CONCURRENTLY IF EXISTS licenses_by_having_reference;
CREATE INDEX CONCURRENTLY licenses_by_having_reference ON licenses (consumer_id, ((reference <> '')::text), created_at, id);

-- +goose Down
DROP INDEX CONCURRENTLY IF EXISTS licenses_by_having_reference;
DROP TABLE IF EXISTS joined_accounts, account_samples;
