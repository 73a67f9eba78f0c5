package local

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"keyward/internal/field"
	"keyward/internal/license"
	"keyward/internal/platform/batch"
	"keyward/internal/platform/postgres"
)

// read asks for a whole license, by its id or its key.
type read struct {
	consumerID, ref string
	withCounts      bool
}

// readResult has no Terms if there is no such license.
type readResult struct {
	license.License
	now       time.Time
	counts    countRows
	onStandby bool
}

// Get implements license.Provider.
func (p Provider) Get(ctx context.Context, ref string, _ bool) (license.License, license.Source, error) {
	r, err := p.batches.read(ctx, read{consumerID: p.consumerID, ref: ref})
	return r.License, license.Source{Stale: postgres.ReadStandby(ctx)}, err
}

func (b *batches) read(ctx context.Context, q read) (readResult, error) {
	r, _, err := b.reads.Do(ctx, q)
	if r.onStandby {
		postgres.NoteStandby(ctx)
	}
	switch {
	case err != nil:
		return r, err
	case r.Terms == nil:
		return r, license.ErrNotFound
	}
	r.Terms = new(*r.Terms) // Requests for the same license share one result.
	return r, nil
}

// readAll has either an id or the spellings of a key for each license. An id is never tried as a key.
var readAll = `
	SELECT ` + ownColumns.sql() + `, (SELECT terms FROM plans WHERE id = l.plan_id), q.number - 1, now(),
		CASE WHEN q.with_counts THEN ` + meterCounts + ` END
	FROM unnest((SELECT $1::text[]), (SELECT $2::text[]), (SELECT $3::text[]), (SELECT $4::text[]), (SELECT $5::bool[]))
			WITH ORDINALITY q (consumer_id, id, key, corrected, with_counts, number),
		LATERAL (SELECT * FROM licenses WHERE id = q.id AND consumer_id || '' = q.consumer_id
			UNION ALL ` + withKey("*", "q.consumer_id", "q.key", "q.corrected") + `) l`

// readAll answers concurrent reads with one query. It scans its rows as findAll does.
func (b *batches) readAll(ctx context.Context, asked []batch.Entry[read]) ([]readResult, error) {
	consumers := make([]string, len(asked))
	ids := make([]*string, len(asked))
	keys := make([]*string, len(asked))
	corrected := make([]*string, len(asked))
	withCounts := make([]bool, len(asked))
	for i, entry := range asked {
		consumers[i] = entry.Key.consumerID
		withCounts[i] = entry.Key.withCounts
		spellings := license.Spellings(entry.Key.ref)
		switch {
		case !field.Visible(spellings[0]):
			// No id or key looks like this, and Postgres might refuse the text, and so the whole batch.
		case license.IsID(entry.Key.ref):
			ids[i] = &spellings[0]
		default:
			keys[i] = &spellings[0]
			corrected[i] = &spellings[1]
		}
	}
	return postgres.Read(forReadBatches(ctx), b.db.Pool, func(ctx context.Context, db postgres.Querier) ([]readResult, error) {
		r := readResult{onStandby: b.db.IsStandby(db)}
		results := slices.Repeat([]readResult{r}, len(asked))
		var index int
		var plan pgtype.DriverBytes
		r.Terms = &license.Terms{}
		rows, _ := db.Query(ctx, readAll, consumers, ids, keys, corrected, withCounts)
		_, err := pgx.ForEachRow(rows, ownColumns.targets(&r.License, &plan, &index, &r.now, &r.counts), func() (err error) {
			results[index] = r
			results[index].Terms, err = b.termsOn(plan, *r.Terms)
			return err
		})
		return results, err
	})
}
