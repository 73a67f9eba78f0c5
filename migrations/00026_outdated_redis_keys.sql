-- +goose Up
-- The Redis keys that a replica could not replace or delete. A replica that can
-- reach Redis deletes them there, and then here.
CREATE TABLE outdated_redis_keys (
    key    text COLLATE "C" PRIMARY KEY,
    -- Changes each time that the key is listed again.
    serial bigint GENERATED ALWAYS AS IDENTITY
);

-- +goose Down
DROP TABLE outdated_redis_keys;
