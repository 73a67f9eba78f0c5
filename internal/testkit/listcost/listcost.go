// Package listcost counts the buffers that Postgres reads for a page of each
// list, under each filter. It explains the statements that the product sends.
package listcost

import (
	"context"
	_ "embed"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"keyward/internal/platform/postgres"
)

//go:embed fill.sql
var fill string

var planModes = []string{"force_custom_plan", "force_generic_plan"}

// Cost is the most that a page of one filter took.
type Cost struct {
	Filter  string
	Buffers int
	// Plans are those of that page's statements.
	Plans string
}

// Measure fills an empty, migrated database with the given number of licenses and
// other rows in proportion, and returns the cost of every filter.
func Measure(ctx context.Context, url string, licenses, perPage int) ([]Cost, error) {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return nil, err
	}
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, strings.ReplaceAll(fill, ":n", strconv.Itoa(licenses))); err != nil {
		return nil, fmt.Errorf("fill the database: %w", err)
	}
	pages, err := readAll(ctx, url, licenses, perPage)
	if err != nil {
		return nil, err
	}
	costs := make([]Cost, len(filters))
	for _, statistics := range []string{"VACUUM ANALYZE", oneTenant} {
		if _, err := conn.Exec(ctx, statistics); err != nil {
			return nil, err
		}
		for _, p := range pages {
			for _, mode := range planModes {
				f := filters[p.filter]
				cost, err := explain(ctx, conn, mode, p.statements)
				if err != nil {
					return nil, fmt.Errorf("explain %s: %w", f.name, err)
				}
				if cost.Buffers >= costs[p.filter].Buffers {
					cost.Filter = fmt.Sprintf("%s (%s)", f.name, f.matches)
					costs[p.filter] = cost
				}
			}
		}
	}
	return costs, nil
}

// Of returns the cost of the statements that read sends. It takes the dearer of their custom and generic
// query plans.
func Of(ctx context.Context, url string, read func(*postgres.DB) error) (Cost, error) {
	var sent recorder
	db, err := postgres.Open(ctx, url, time.Minute, &sent)
	if err != nil {
		return Cost{}, err
	}
	defer db.Close()
	sent = nil
	if err := read(db); err != nil {
		return Cost{}, err
	}
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return Cost{}, err
	}
	defer conn.Close(ctx)
	var worst Cost
	for _, mode := range planModes {
		cost, err := explain(ctx, conn, mode, sent)
		if err != nil {
			return Cost{}, err
		}
		if cost.Buffers >= worst.Buffers {
			worst = cost
		}
	}
	return worst, nil
}

// oneTenant sets the statistics as if ANALYZE had sampled only the largest consumer. The real statistics
// of fill.sql describe many small consumers.
const oneTenant = `DO $$
DECLARE
	name text;
BEGIN
	FOREACH name IN ARRAY '{licenses,license_domains,events,requests,operations,tokens}'::text[] LOOP
		EXECUTE format('ALTER TABLE %1$I ALTER consumer_id SET (n_distinct = 1); ANALYZE %1$I (consumer_id)', name);
	END LOOP;
END $$`

// reading is what the product sent for one page of a filter.
type reading struct {
	filter     int
	statements []pgx.TraceQueryStartData
}

// readAll reads each filter's first page, and one from the middle and each end of the data.
func readAll(ctx context.Context, url string, licenses, perPage int) ([]reading, error) {
	var sent recorder
	db, err := postgres.Open(ctx, url, time.Minute, &sent)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	var all []reading
	for i, f := range filters {
		for _, at := range []int{0, 10, licenses / 2, licenses} {
			sent = nil
			n, err := f.read(ctx, db, page{limit: perPage, at: at})
			if err != nil {
				return nil, fmt.Errorf("read %s: %w", f.name, err)
			}
			if want := map[matches]int{none: 0, one: 1, many: perPage}[f.matches]; at == 0 && n != want {
				return nil, fmt.Errorf("the first page of %s has %d rows, not %d", f.name, n, want)
			}
			all = append(all, reading{i, sent})
		}
	}
	return all, nil
}

// recorder is a pgx tracer for one goroutine.
type recorder []pgx.TraceQueryStartData

func (r *recorder) TraceQueryStart(ctx context.Context, _ *pgx.Conn, d pgx.TraceQueryStartData) context.Context {
	*r = append(*r, d)
	return ctx
}

func (*recorder) TraceQueryEnd(context.Context, *pgx.Conn, pgx.TraceQueryEndData) {}
