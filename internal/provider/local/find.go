package local

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"keyward/internal/license"
	"keyward/internal/platform/batch"
	"keyward/internal/platform/postgres"
)

type lookUp struct {
	license.Credential
	fingerprint, site string
}

type found struct {
	license.KeyMatch
	onStandby bool
}

// Find implements license.Registry.
func (b *batches) Find(ctx context.Context, c license.Credential, seat license.Seat) (license.KeyMatch, error) {
	q := lookUp{Credential: c, fingerprint: license.SeatName(seat.Fingerprint), site: license.Site(seat.Domain)}
	m, _, err := b.lookUps.Do(ctx, q)
	if m.onStandby {
		postgres.NoteStandby(ctx)
	}
	return m.KeyMatch, err
}

// findAll is the statement behind every validation. The LIMITs keep the planner to one index probe for
// each key. The arrays are in subqueries to hide their length, or Postgres would plan each small batch anew.
// Floating seats are counted only if some of them may have lapsed.
var findAll = `
	SELECT ` + verdictColumns.sql() + `, q.number - 1, now(), p.terms, l.key, seat.lease_start,
		CASE WHEN seat.short_certificates THEN (SELECT coalesce(sum(count), 0) ` + outstandingRows("l.id") + `) ELSE 0 END,
		CASE WHEN p.seat_lease IS NULL OR l.seats = 0 OR (l.seats = 1 AND seat.lease_start > now() - p.seat_lease) THEN l.seats
			WHEN (SELECT min(last_seen_at) FROM activations WHERE license_id = l.id) > statement_timestamp() - p.seat_lease THEN l.seats
			ELSE (SELECT CASE WHEN few_lapsed THEN l.seats - lapsed ELSE live END FROM ` + seatCensus("l.id", "p.seat_lease") + ` census) END,
		CASE WHEN p.metered OR l.meters IS NOT NULL THEN ` + meterCounts + ` END
	FROM unnest((SELECT $1::text[]), (SELECT $2::text[]), (SELECT $3::text[]), (SELECT $4::text[]), (SELECT $5::text[]))
			WITH ORDINALITY q (consumer_id, key, corrected, fingerprint, site, number),
		LATERAL (` + withKey("*", "q.consumer_id", "q.key", "q.corrected") + `) l
		LEFT JOIN LATERAL (SELECT * FROM plans WHERE id = l.plan_id LIMIT 1) p ON true
		LEFT JOIN LATERAL (SELECT ` + leaseStart("p.seat_lease") + ` AS lease_start, short_certificates
			FROM activations a WHERE license_id = l.id AND fingerprint = CASE WHEN p.by_domain THEN q.site ELSE q.fingerprint END
				AND ` + withinLimit("l.seats", seatLimit, "p.seat_lease", "p.by_domain") + ` LIMIT 1) seat ON true`

// findAll answers concurrent validations with one query.
func (b *batches) findAll(ctx context.Context, asked []batch.Entry[lookUp]) ([]found, error) {
	var consumers, keys, corrected, fingerprints, sites []string
	for _, entry := range asked {
		q := entry.Key
		consumers = append(consumers, q.ConsumerID)
		key := license.StoredKey(q.Key)
		keys = append(keys, key)
		corrected = append(corrected, license.CorrectedKey(key))
		fingerprints = append(fingerprints, q.fingerprint)
		sites = append(sites, q.site)
	}
	return postgres.Read(ctx, b.db.Validation, func(ctx context.Context, db postgres.Querier) ([]found, error) {
		rows, _ := db.Query(ctx, findAll, consumers, keys, corrected, fingerprints, sites)
		defer rows.Close()
		matches := slices.Repeat([]found{{onStandby: b.db.IsStandby(db)}}, len(asked))
		for rows.Next() {
			m, i, err := b.scanMatch(rows)
			if err != nil {
				return nil, err
			}
			m.Key = license.KeyAsKnown(asked[i].Key.Key, m.Key)
			matches[i].KeyMatch = m
		}
		return matches, rows.Err()
	})
}

// scanMatch also returns the index of the look-up that the row answers.
func (b *batches) scanMatch(row pgx.Row) (m license.KeyMatch, index int, err error) {
	var plan []byte
	var outstanding license.Outstanding
	m.Terms = &license.Terms{}
	err = row.Scan(verdictColumns.targets(&m.License, &index, &m.At, &plan, &m.Key, &m.SeenAt, &outstanding.Count, &m.SeatsUsed, &m.Counts)...)
	if err == nil {
		m.Terms.Plan, err = b.decodePlan(plan)
	}
	if err == nil && outstanding.Count > 0 {
		outstanding.Limit = m.Terms.OutstandingLimit()
		m.ShortCertificates = outstanding.AtLimit()
	}
	return m, index, err
}
