package local

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"keyward/internal/license"
	"keyward/internal/platform/batch"
	"keyward/internal/platform/postgres"
)

type lookUp struct {
	consumerID, key, corrected string
	fingerprint, site          string
	withCounts                 bool
}

type found struct {
	license.KeyMatch
	outstanding int
	counts      countRows
	onStandby   bool
}

// Find implements license.Registry. Identical look-ups in a batch share one Terms, which callers must not change.
func (b *batches) Find(ctx context.Context, q license.LookUp) (license.KeyMatch, error) {
	key := license.StoredKey(q.Key)
	f, _, err := b.lookUps.Do(ctx, lookUp{
		consumerID:  q.ConsumerID,
		key:         key,
		corrected:   license.CorrectedKey(key),
		fingerprint: license.SeatName(q.Seat.Fingerprint),
		site:        license.Site(q.Seat.Domain),
		withCounts:  q.WithCounts,
	})
	if f.onStandby {
		postgres.NoteStandby(ctx)
	}
	if err != nil || f.Terms == nil {
		return license.KeyMatch{}, err
	}
	f.Key = license.KeyAsKnown(q.Key, f.Key)
	f.Counts = f.counts.byMeter()
	if f.outstanding > 0 {
		f.ShortCertificates = license.Outstanding{Count: f.outstanding, Limit: f.Terms.OutstandingLimit()}.AtLimit()
	}
	return f.KeyMatch, nil
}

// findAll is the statement behind every validation. The LIMITs keep the planner to one index probe for
// each key. The arrays are in subqueries to hide their length, or Postgres would plan each small batch anew.
// Floating seats are counted only if some of them may have lapsed.
var findAll = `
	SELECT ` + verdictColumns.sql() + `, q.number - 1, now(), p.terms, l.key, seat.lease_start,
		CASE WHEN seat.short_certificates THEN (SELECT coalesce(sum(count), 0) ` + outstandingRows("l.id") + `) ELSE 0 END,
		CASE WHEN p.seat_lease IS NULL OR l.seats = 0 OR (l.seats = 1 AND seat.lease_start > now() - p.seat_lease) THEN l.seats
			WHEN (SELECT min(last_seen_at) FROM activations WHERE license_id = l.id) > statement_timestamp() - p.seat_lease THEN l.seats
			ELSE (SELECT CASE WHEN few_lapsed THEN l.seats - lapsed ELSE live END FROM seat_census(l.id, p.seat_lease)) END,
		CASE WHEN q.with_counts AND (p.metered OR l.meters IS NOT NULL) THEN ` + meterCounts + ` END
	FROM unnest((SELECT $1::text[]), (SELECT $2::text[]), (SELECT $3::text[]), (SELECT $4::text[]), (SELECT $5::text[]), (SELECT $6::bool[]))
			WITH ORDINALITY q (consumer_id, key, corrected, fingerprint, site, with_counts, number),
		LATERAL (` + withKey("*", "q.consumer_id", "q.key", "q.corrected") + `) l
		LEFT JOIN LATERAL (SELECT * FROM plans WHERE id = l.plan_id LIMIT 1) p ON true
		LEFT JOIN LATERAL (SELECT ` + leaseStart("p.seat_lease") + ` AS lease_start, short_certificates
			FROM activations a WHERE license_id = l.id AND fingerprint = CASE WHEN p.by_domain THEN q.site ELSE q.fingerprint END
				AND ` + withinLimit("l.seats", seatLimit, "p.seat_lease", "p.by_domain") + ` LIMIT 1) seat ON true`

// findAll answers concurrent validations with one query. Every row is scanned into f and then copied, which
// is safe because pgx makes new slices, maps and pointers for each row, and termsOn makes new Terms.
func (b *batches) findAll(ctx context.Context, asked []batch.Entry[lookUp]) ([]found, error) {
	return postgres.Read(ctx, b.db.Validation, func(ctx context.Context, db postgres.Querier) ([]found, error) {
		f := found{onStandby: b.db.IsStandby(db)}
		matches := slices.Repeat([]found{f}, len(asked))
		var index int
		var plan pgtype.DriverBytes
		f.Terms = &license.Terms{}
		targets := verdictColumns.targets(&f.License, &index, &f.At, &plan, &f.Key, &f.SeenAt, &f.outstanding, &f.SeatsUsed, &f.counts)
		rows, _ := db.Query(ctx, findAll,
			batch.Column(asked, func(q lookUp) string { return q.consumerID }),
			batch.Column(asked, func(q lookUp) string { return q.key }),
			batch.Column(asked, func(q lookUp) string { return q.corrected }),
			batch.Column(asked, func(q lookUp) string { return q.fingerprint }),
			batch.Column(asked, func(q lookUp) string { return q.site }),
			batch.Column(asked, func(q lookUp) bool { return q.withCounts }))
		_, err := pgx.ForEachRow(rows, targets, func() (err error) {
			matches[index] = f
			matches[index].Terms, err = b.termsOn(plan, *f.Terms)
			return err
		})
		return matches, err
	})
}
