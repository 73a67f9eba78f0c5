-- +goose Up
CREATE TABLE requests (
    -- A version 7 UUID starts with its time, so this one index finds a request,
    -- orders the log and drives pruning.
    id          uuid PRIMARY KEY,
    at          timestamptz NOT NULL,
    duration_us bigint NOT NULL,
    provider_us bigint NOT NULL,
    status      smallint NOT NULL,
    method      text NOT NULL,
    route       text NOT NULL,
    consumer_id text COLLATE "C" NOT NULL,
    code        text NOT NULL
);
CREATE INDEX requests_by_consumer ON requests (consumer_id, id);
-- Nearly every row is a 200, and the primary key finds those at once.
CREATE INDEX requests_by_status ON requests (status, id) WHERE status <> 200;

-- +goose Down
DROP TABLE requests;
