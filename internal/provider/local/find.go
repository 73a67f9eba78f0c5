package local

import (
	"context"

	"github.com/go-json-experiment/json"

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
	lookUps *batch.Batcher[lookUp, license.KeyMatch]
	// plans has decoded plans by their JSON.
	plans memo.Cache[*license.Plan]
}

type lookUp struct {
	license.Credential
	fingerprint, site string
}

func newFinder(db *postgres.Pool) *finder {
	f := &finder{db: db, plans: memo.New[*license.Plan](maxPlanBytes)}
	f.lookUps = batch.New(f.findAll)
	return f
}

// Find implements license.Registry.
func (f *finder) Find(ctx context.Context, c license.Credential, seat license.Seat) (license.KeyMatch, error) {
	m, _, err := f.lookUps.Do(ctx, lookUp{c, seat.Fingerprint, license.Site(seat.Domain)})
	return m, err
}

// The LIMITs keep the planner to one index probe for each key.
var findAll = `
	SELECT ` + judged + `, q.place - 1, now(), p.terms,
		(SELECT last_seen_at FROM activations
			WHERE license_id = l.id AND fingerprint = CASE WHEN p.by_domain THEN q.site ELSE q.fingerprint END),
		` + seatCount + ` - CASE WHEN p.seat_lease IS NULL THEN 0
			ELSE (SELECT count(*) FROM activations WHERE license_id = l.id AND ` + lapsed("p.seat_lease") + `) END,
		CASE WHEN p.metered OR l.meters IS NOT NULL THEN
			(SELECT json_object_agg(meter, json_build_object('used', used, 'since', since)) FROM meter_counts WHERE license_id = l.id) END
	FROM unnest($1::text[], $2::text[], $3::text[], $4::text[]) WITH ORDINALITY q (consumer_id, key, fingerprint, site, place),
		LATERAL (SELECT * FROM licenses WHERE consumer_id = q.consumer_id AND key = q.key LIMIT 1) l
		LEFT JOIN LATERAL (SELECT * FROM plans WHERE id = l.plan_id LIMIT 1) p ON true`

// findAll answers concurrent validations with one query.
func (f *finder) findAll(ctx context.Context, asked []batch.Entry[lookUp]) ([]license.KeyMatch, error) {
	n := len(asked)
	consumers, keys, fingerprints, sites := make([]string, n), make([]string, n), make([]string, n), make([]string, n)
	for i, a := range asked {
		consumers[i], keys[i], fingerprints[i], sites[i] = a.Key.ConsumerID, a.Key.Key, a.Key.fingerprint, a.Key.site
	}
	rows, _ := f.db.Query(ctx, findAll, consumers, keys, fingerprints, sites)
	defer rows.Close()
	matches := make([]license.KeyMatch, n)
	for rows.Next() {
		var m license.KeyMatch
		var place int
		var plan []byte
		err := rows.Scan(append(judgedFields(&m.License), &place, &m.At, &plan, &m.SeenAt, &m.SeatsUsed, &m.Counts)...)
		if err == nil && plan != nil {
			m.Terms.Plan, err = f.plan(plan)
		}
		if err != nil {
			return nil, err
		}
		m.Key = keys[place]
		matches[place] = m
	}
	return matches, rows.Err()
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
