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
	m, _, err := f.lookUps.Do(ctx, lookUp{c, license.SeatName(seat.Fingerprint), license.Site(seat.Domain)})
	if m.onStandby {
		postgres.NoteStandby(ctx)
	}
	return m.KeyMatch, err
}

// The LIMITs keep the planner to one index probe for each key. The arrays are in
// subqueries to hide their length, or Postgres would plan each small batch anew.
// A seat that lives only because leases stood still is given as seen that much later.
var findAll = `
	SELECT ` + judged + `, q.place - 1, now(), p.terms,
		(SELECT CASE WHEN last_seen_at > now() - p.seat_lease OR p.seat_lease IS NULL THEN last_seen_at
				ELSE last_seen_at + (statement_timestamp() - p.seat_lease - lease_cutoff(p.seat_lease)) END
			FROM activations WHERE license_id = l.id AND seat_name(fingerprint) = CASE WHEN p.by_domain THEN q.site ELSE q.fingerprint END LIMIT 1),
		CASE WHEN p.seat_lease IS NULL THEN ` + seatCount + `
			ELSE (SELECT CASE WHEN few_lapsed THEN ` + seatCount + ` - lapsed ELSE live END FROM ` + seatCensus("l.id", "p.seat_lease") + ` census) END,
		CASE WHEN p.metered OR l.meters IS NOT NULL THEN
			(SELECT json_object_agg(meter, json_build_object('used', used, 'since', since)) FROM meter_counts WHERE license_id = l.id) END
	FROM unnest((SELECT $1::text[]), (SELECT $2::text[]), (SELECT $3::text[]), (SELECT $4::text[]))
			WITH ORDINALITY q (consumer_id, key, fingerprint, site, place),
		LATERAL (SELECT * FROM licenses WHERE consumer_id = q.consumer_id AND key = q.key LIMIT 1) l
		LEFT JOIN LATERAL (SELECT * FROM plans WHERE id = l.plan_id LIMIT 1) p ON true`

// findAll answers concurrent validations with one query.
func (f *finder) findAll(ctx context.Context, asked []batch.Entry[lookUp]) ([]found, error) {
	var consumers, keys, fingerprints, sites []string
	var askers []int
	for i, a := range asked {
		for _, key := range license.Spellings(a.Key.Key) {
			consumers, keys, askers = append(consumers, a.Key.ConsumerID), append(keys, key), append(askers, i)
			fingerprints, sites = append(fingerprints, a.Key.fingerprint), append(sites, a.Key.site)
		}
	}
	return postgres.Read(ctx, f.db, func(ctx context.Context, db postgres.Querier) ([]found, error) {
		rows, _ := db.Query(ctx, findAll, consumers, keys, fingerprints, sites)
		defer rows.Close()
		matches := slices.Repeat([]found{{onStandby: f.db.IsStandby(db)}}, len(asked))
		for rows.Next() {
			m, place, err := f.scan(rows)
			if err != nil {
				return nil, err
			}
			if match := &matches[askers[place]]; match.Key != asked[askers[place]].Key.Key { // an exact match stays
				m.Key = keys[place]
				match.KeyMatch = m
			}
		}
		return matches, rows.Err()
	})
}

func (f *finder) scan(row pgx.Row) (m license.KeyMatch, place int, err error) {
	var plan []byte
	err = row.Scan(append(judgedFields(&m.License), &place, &m.At, &plan, &m.SeenAt, &m.SeatsUsed, &m.Counts)...)
	if err == nil && plan != nil {
		m.Terms.Plan, err = f.plan(plan)
	}
	return m, place, err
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
