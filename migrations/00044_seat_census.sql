-- +goose Up
-- Counts a floating license's lapsed seats if few_lapsed is true, and otherwise its live seats. A seat is live if it was
-- seen after cutoff. Both kinds are counted up to a bound, which is raised until one kind runs out.
--
-- As a function, it costs a statement nothing unless it is called. Postgres sets up a subquery on every run.
-- +goose StatementBegin
CREATE FUNCTION seat_census(license text, lease interval, OUT cutoff timestamptz, OUT few_lapsed boolean, OUT lapsed bigint, OUT live bigint)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    bound bigint := 32;
BEGIN
    cutoff := coalesce(lease_cutoff(lease), '-infinity');
    live := 0;
    LOOP
        -- The order keeps the planner on the index of last_seen_at.
        SELECT count(*) INTO lapsed FROM (
            SELECT FROM activations WHERE license_id = license AND last_seen_at <= cutoff ORDER BY last_seen_at LIMIT bound) counted;
        few_lapsed := lapsed < bound;
        EXIT WHEN few_lapsed;
        SELECT count(*) INTO live FROM (
            SELECT FROM activations WHERE license_id = license AND last_seen_at > cutoff ORDER BY last_seen_at LIMIT bound) counted;
        EXIT WHEN live < bound;
        bound := bound * 4;
    END LOOP;
END $$;
-- +goose StatementEnd

-- +goose Down
DROP FUNCTION seat_census;
