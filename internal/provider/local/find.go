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
	SELECT ` + verdictColumns.sql() + `, q.number - 1, now(), p.terms, l.exact_key,
		seat.lease_start, seat.short_certificates IS TRUE,
		CASE WHEN p.seat_lease IS NULL THEN l.seats
			ELSE (SELECT CASE WHEN few_lapsed THEN l.seats - lapsed ELSE live END FROM ` + seatCensus("l.id", "p.seat_lease") + ` census) END,
		CASE WHEN p.metered OR l.meters IS NOT NULL THEN ` + meterCounts + ` END
	FROM unnest((SELECT $1::text[]), (SELECT $2::text[]), (SELECT $3::text[]), (SELECT $4::text[]))
			WITH ORDINALITY q (consumer_id, key, fingerprint, site, number),
		LATERAL (SELECT * FROM licenses WHERE consumer_id = q.consumer_id AND key = q.key LIMIT 1) l
		LEFT JOIN LATERAL (SELECT * FROM plans WHERE id = l.plan_id LIMIT 1) p ON true
		LEFT JOIN LATERAL (SELECT ` + leaseStart("p.seat_lease") + ` AS lease_start, short_certificates
			FROM activations a WHERE license_id = l.id AND fingerprint = CASE WHEN p.by_domain THEN q.site ELSE q.fingerprint END
				AND ` + withinLimit("l.seats", seatLimit, "p.seat_lease", "p.by_domain") + ` LIMIT 1) seat ON true`

// findAll answers concurrent validations with one query.
func (f *finder) findAll(ctx context.Context, asked []batch.Entry[lookUp]) ([]found, error) {
	// These slices have an element for each spelling of each key. askedBy holds indexes into asked.
	var consumers, keys, fingerprints, sites []string
	var askedBy []int
	for i, entry := range asked {
		q := entry.Key
		for _, key := range license.Spellings(q.Key) {
			consumers = append(consumers, q.ConsumerID)
			keys = append(keys, key)
			fingerprints = append(fingerprints, q.fingerprint)
			sites = append(sites, q.site)
			askedBy = append(askedBy, i)
		}
	}
	return postgres.Read(ctx, f.db, func(ctx context.Context, db postgres.Querier) ([]found, error) {
		rows, _ := db.Query(ctx, findAll, consumers, keys, fingerprints, sites)
		defer rows.Close()
		matches := slices.Repeat([]found{{onStandby: f.db.IsStandby(db)}}, len(asked))
		for rows.Next() {
			m, keyIndex, exactKey, err := f.scan(rows)
			if err != nil {
				return nil, err
			}
			i := askedBy[keyIndex]
			if matches[i].Key == asked[i].Key.Key {
				continue // The key was found as it was typed, which wins over a corrected spelling.
			}
			if exactKey && keys[keyIndex] != asked[i].Key.Key {
				continue // The key that was typed may be that of the license's twin.
			}
			m.Key = keys[keyIndex]
			matches[i].KeyMatch = m
		}
		return matches, rows.Err()
	})
}

func (f *finder) scan(row pgx.Row) (m license.KeyMatch, keyIndex int, exactKey bool, err error) {
	var plan []byte
	m.Terms = &license.Terms{}
	err = row.Scan(verdictColumns.targets(&m.License, &keyIndex, &m.At, &plan, &exactKey, &m.SeenAt, &m.ShortCertificates, &m.SeatsUsed, &m.Counts)...)
	if err == nil && plan != nil {
		m.Terms.Plan, err = f.plan(plan)
	}
	return m, keyIndex, exactKey, err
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
