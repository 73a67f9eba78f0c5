-- +goose Up
SET LOCAL lock_timeout = '3s';

-- A session itself is a cookie. Each row here is kept until that has expired.
CREATE TABLE ended_sessions (
    id         text COLLATE "C" PRIMARY KEY,
    expires_at timestamptz NOT NULL
);

-- The forms that were sent, so that each acts once.
CREATE TABLE submissions (
    id         bytea PRIMARY KEY,
    -- NULL while it runs, and empty once it is too old to be shown again.
    outcome    bytea,
    created_at timestamptz NOT NULL DEFAULT now()
);

-- A file between its preview and its import.
CREATE TABLE uploads (
    consumer_id text COLLATE "C" PRIMARY KEY REFERENCES consumers ON DELETE CASCADE,
    id          text COLLATE "C" NOT NULL,
    content     bytea NOT NULL,
    created_at  timestamptz NOT NULL DEFAULT now()
);

-- +goose Down
DROP TABLE ended_sessions, submissions, uploads;
