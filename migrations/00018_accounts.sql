-- +goose Up
SET LOCAL lock_timeout = '3s';

ALTER TABLE consumers ADD COLUMN max_licenses integer,
    -- When the cap was last reported as reached.
    ADD COLUMN cap_reached_at timestamptz;
CREATE INDEX consumers_by_outside_account ON consumers (account) WHERE provider <> 'local';

-- Set for a delete that found the site already gone.
ALTER TABLE operations ADD COLUMN needless boolean NOT NULL DEFAULT false;

-- What a consumer has noted on an outside provider's licenses. Each time is when its field
-- was asked for, so that a queued write cannot undo a later one.
CREATE TABLE tags (
    license_id   text COLLATE "C" NOT NULL,
    consumer_id  text COLLATE "C" NOT NULL REFERENCES consumers ON DELETE CASCADE,
    reference    text NOT NULL,
    reference_at timestamptz NOT NULL,
    email        text NOT NULL,
    email_at     timestamptz NOT NULL,
    metadata     text NOT NULL,
    metadata_at  timestamptz NOT NULL,
    PRIMARY KEY (consumer_id, license_id)
);
CREATE INDEX tags_by_license ON tags (license_id);

-- What admins have set and ordered for one account.
CREATE TABLE account_settings (
    account   text COLLATE "C" PRIMARY KEY,
    overrides json NOT NULL DEFAULT '{}',
    held      boolean NOT NULL DEFAULT false,
    resets    bigint NOT NULL DEFAULT 0,
    revision  bigint GENERATED ALWAYS AS IDENTITY
);

CREATE TABLE syncs (
    account     text COLLATE "C" PRIMARY KEY,
    next_at     timestamptz NOT NULL,
    lease       text NOT NULL DEFAULT '',
    lease_until timestamptz NOT NULL DEFAULT '-infinity',
    -- The sites have every write that finished before listed_at, except those in pending. NULL before the first list.
    listed_at   timestamptz,
    pending     text[] NOT NULL DEFAULT '{}'
);

-- Each account as of its last sync.
CREATE TABLE sites (
    account    text COLLATE "C" NOT NULL REFERENCES syncs ON DELETE CASCADE,
    license_id text COLLATE "C" NOT NULL,
    claim      text COLLATE "C" NOT NULL,
    license    json NOT NULL,
    PRIMARY KEY (account, license_id)
);
CREATE INDEX sites_by_claim ON sites (claim, license_id);

-- The claims of more than one site.
CREATE TABLE duplicates (claim text COLLATE "C" PRIMARY KEY);

CREATE TABLE inventory (
    consumer_id text COLLATE "C" NOT NULL REFERENCES consumers ON DELETE CASCADE,
    day         date NOT NULL,
    count       integer NOT NULL,
    peak        integer NOT NULL,
    PRIMARY KEY (consumer_id, day)
);

-- +goose Down
DROP TABLE inventory, duplicates, sites, syncs, account_settings, tags;
ALTER TABLE operations DROP COLUMN needless;
DROP INDEX consumers_by_outside_account;
ALTER TABLE consumers DROP COLUMN max_licenses, DROP COLUMN cap_reached_at;
