-- +goose Up
-- keyward: stop replicas
CREATE TEMPORARY TABLE shared_keys ON COMMIT DROP AS
    SELECT id, public_key, private_key, created_at, retired_at,
        CASE WHEN retired_at IS NULL THEN 'current' ELSE 'retired' END AS state,
        row_number() OVER (ORDER BY retired_at NULLS LAST) AS generation,
        CASE WHEN retired_at IS NOT NULL THEN greatest(retired_at + interval '30 days', signed_until) + interval '1 day' END AS listed_until
    FROM signing_keys;
-- Nothing records when the next key was published, and the first releases had none. So the key counts as made now,
-- and never as original.
INSERT INTO shared_keys (id, public_key, private_key, created_at, state, generation)
    SELECT id, public_key, private_key, now(), 'next', (SELECT count(*) + 1 FROM signing_keys)
    FROM next_signing_key;
DROP TABLE signing_keys, next_signing_key;

-- Withdrawing a key deletes its row.
CREATE TABLE signing_keys (
    consumer_id  text COLLATE "C" NOT NULL REFERENCES consumers ON DELETE CASCADE,
    -- The kid. Only the keys that this migration copies belong to several consumers.
    id           text COLLATE "C" NOT NULL,
    -- A newer key of the consumer has a higher generation.
    generation   integer NOT NULL,
    state        text NOT NULL CONSTRAINT signing_keys_state CHECK (state IN ('next', 'current', 'retired')),
    -- An original key was published with the consumer's first key, so every build knows it.
    original     boolean NOT NULL,
    public_key   bytea NOT NULL,
    -- Sealed with the kid as its owner, so the copies below open as they are.
    private_key  bytea,
    created_at   timestamptz NOT NULL DEFAULT now(),
    retired_at   timestamptz,
    -- Earlier releases erased the private half of a retired key. Such a key is published until its last certificate has expired.
    listed_until timestamptz,
    PRIMARY KEY (consumer_id, id),
    CONSTRAINT signing_keys_retired CHECK ((state = 'retired') = (retired_at IS NOT NULL)),
    CONSTRAINT signing_keys_erased CHECK (private_key IS NOT NULL OR (state = 'retired' AND listed_until IS NOT NULL))
);
CREATE UNIQUE INDEX signing_keys_one_current_and_next ON signing_keys (consumer_id, state) WHERE state <> 'retired';
CREATE INDEX signing_keys_by_id ON signing_keys (id);

INSERT INTO signing_keys (consumer_id, id, generation, state, original, public_key, private_key, created_at, retired_at, listed_until)
    SELECT c.id, k.id, k.generation, k.state, k.generation = 1, k.public_key, k.private_key, k.created_at, k.retired_at, k.listed_until
    FROM consumers c, shared_keys k WHERE k.listed_until IS NULL OR k.listed_until > now();

-- The keys that the builds of several vendors trust. Builds outlast a withdrawal and a deleted consumer, so these rows stay.
CREATE TABLE unexportable_keys (id text COLLATE "C" PRIMARY KEY);
INSERT INTO unexportable_keys (id)
    SELECT id FROM shared_keys WHERE private_key IS NOT NULL AND (
        SELECT count(*) > 1 FROM consumers c
        WHERE EXISTS (SELECT FROM licenses WHERE consumer_id = c.id) OR EXISTS (SELECT FROM plans WHERE consumer_id = c.id));

-- One value, which each replica encrypts as it starts. A command tests its own ENCRYPTION_KEYS against that value.
CREATE TABLE encryption_sample (
    id     text COLLATE "C" PRIMARY KEY,
    sealed bytea NOT NULL
);

-- +goose Down
DROP TABLE unexportable_keys, encryption_sample;
-- The older schema has one current key and one next key. They are taken from the consumer with the most licenses,
-- and all other keys only verify.
CREATE TEMPORARY TABLE consumer_keys ON COMMIT DROP AS
    SELECT DISTINCT ON (id) * FROM (
        SELECT *, state <> 'retired' AND consumer_id = (
            SELECT consumer_id FROM signing_keys k WHERE state = 'current'
            ORDER BY (SELECT count(*) FROM licenses l WHERE l.consumer_id = k.consumer_id) DESC, consumer_id LIMIT 1) AS kept
        FROM signing_keys) k
    ORDER BY id, kept DESC;
DROP TABLE signing_keys;

CREATE TABLE signing_keys (
    id           text COLLATE "C" PRIMARY KEY,
    public_key   bytea NOT NULL,
    private_key  bytea,
    created_at   timestamptz NOT NULL DEFAULT now(),
    retired_at   timestamptz,
    signed_until timestamptz,
    CONSTRAINT signing_keys_retired CHECK ((private_key IS NULL) = (retired_at IS NOT NULL))
);
CREATE UNIQUE INDEX signing_keys_one_current ON signing_keys ((true)) WHERE retired_at IS NULL;
CREATE TABLE next_signing_key (
    only_row    boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    id          text COLLATE "C" NOT NULL,
    public_key  bytea NOT NULL,
    private_key bytea NOT NULL
);
INSERT INTO signing_keys (id, public_key, private_key, created_at)
    SELECT id, public_key, private_key, created_at FROM consumer_keys WHERE kept AND state = 'current';
INSERT INTO next_signing_key (id, public_key, private_key)
    SELECT id, public_key, private_key FROM consumer_keys WHERE kept AND state = 'next';
INSERT INTO signing_keys (id, public_key, created_at, retired_at, signed_until)
    SELECT id, public_key, created_at, now(), listed_until FROM consumer_keys WHERE NOT kept;
