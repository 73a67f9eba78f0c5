package local

import (
	"context"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"

	"keyward/internal/license"
	"keyward/internal/platform/batch"
	"keyward/internal/platform/memo"
	"keyward/internal/platform/postgres"
)

// maxPlanBytes bounds the plans that are kept decoded.
const maxPlanBytes = 2 << 20

// finder answers validations. It caches nothing that could be outdated, so a
// change shows in the next answer of any replica.
type finder struct {
	db      *postgres.Pool
	lookUps *batch.Batcher[lookUp, found]
	// plans has decoded plans by their JSON.
	plans memo.Cache[*license.Plan]
}

type lookUp struct {
	license.Credential
	fingerprint, site string
}

type found struct {
	license.KeyMatch
	onStandby bool
}

func newFinder(db *postgres.Pool) *finder {
	f := &finder{db: db, plans: memo.New[*license.Plan](maxPlanBytes)}
	f.lookUps = batch.New(f.findAll)
	return f
}

// Find implements license.Registry.
func (f *finder) Find(ctx context.Context, c license.Credential, seat license.Seat) (license.KeyMatch, error) {
	q := lookUp{Credential: c, fingerprint: license.SeatName(seat.Fingerprint), site: license.Site(seat.Domain)}
	m, _, err := f.lookUps.Do(ctx, q)
	if m.onStandby {
		postgres.NoteStandby(ctx)
	}
	return m.KeyMatch, err
}

// findAll is the statement behind every validation. The LIMITs keep the planner to one index probe for
// each key. The arrays are in subqueries to hide their length, or Postgres would plan each small batch anew.
var findAll = `
	SELECT ` + verdictColumns.sql() + `, q.number - 1, now(), p.terms, l.key, seat.lease_start,
		CASE WHEN seat.short_certificates THEN (SELECT coalesce(sum(count), 0) ` + outstandingRows("l.id") + `) ELSE 0 END,
		CASE WHEN p.seat_lease IS NULL THEN l.seats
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
func (f *finder) findAll(ctx context.Context, asked []batch.Entry[lookUp]) ([]found, error) {
	var consumers, keys, corrected, fingerprints, sites []string
	for _, entry := range asked {
		q := entry.Key
		consumers = append(consumers, q.ConsumerID)
		keys = append(keys, q.Key)
		corrected = append(corrected, license.CorrectedKey(q.Key))
		fingerprints = append(fingerprints, q.fingerprint)
		sites = append(sites, q.site)
	}
	return postgres.Read(ctx, f.db, func(ctx context.Context, db postgres.Querier) ([]found, error) {
		rows, _ := db.Query(ctx, findAll, consumers, keys, corrected, fingerprints, sites)
		defer rows.Close()
		matches := slices.Repeat([]found{{onStandby: f.db.IsStandby(db)}}, len(asked))
		for rows.Next() {
			m, i, err := f.scan(rows)
			if err != nil {
				return nil, err
			}
			m.Key = license.KeyAsKnown(keys[i], m.Key)
			matches[i].KeyMatch = m
		}
		return matches, rows.Err()
	})
}

// scan also returns the index of the look-up that the row answers.
func (f *finder) scan(row pgx.Row) (m license.KeyMatch, index int, err error) {
	var plan []byte
	var outstanding license.Outstanding
	m.Terms = &license.Terms{}
	err = row.Scan(verdictColumns.targets(&m.License, &index, &m.At, &plan, &m.Key, &m.SeenAt, &outstanding.Count, &m.SeatsUsed, &m.Counts)...)
	if err == nil && plan != nil {
		m.Terms.Plan, err = f.plan(plan)
	}
	if err == nil && outstanding.Count > 0 {
		outstanding.Limit = m.Terms.OutstandingLimit()
		m.ShortCertificates = outstanding.AtLimit()
	}
	return m, index, err
}

func (f *finder) plan(encoded []byte) (*license.Plan, error) {
	plan, ok := f.plans.Get(string(encoded))
	if !ok {
		if err := json.Unmarshal(encoded, &plan); err != nil {
			return nil, err
		}
		f.plans.Set(string(encoded), plan, len(encoded))
	}
	return plan, nil
}
