-- +goose Up
-- Most licenses have one seat, and a few have thousands. Going by the average, the planner finds every index that starts
-- with license_id equally good, and may read all of a license's seats to find one. So it is told to expect 50.
ALTER TABLE activations ALTER license_id SET (n_distinct = -0.02);

-- That takes effect with the next statistics. Those of an empty table would make the planner avoid indexes.
-- +goose StatementBegin
DO $$ BEGIN
    IF EXISTS (SELECT FROM activations) THEN
        ANALYZE activations;
    END IF;
END $$;
-- +goose StatementEnd

-- +goose Down
ALTER TABLE activations ALTER license_id RESET (n_distinct);
