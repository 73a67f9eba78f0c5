package dev

import (
	"context"
	"time"

	"keyward/internal/platform/postgres"
	"keyward/internal/provider/statamicsim"
)

const (
	demoSites = 45
	demoCap   = 60
	// meddleAfter is the number of calls before a site is changed at the simulator. The first sync must
	// finish before then, because it only records the sites and reports no drift.
	meddleAfter = 15
)

// seedPlatform gives a platform sites at the simulator, a cap, and a history of daily counts. It does
// nothing if the platform already has a cap.
func seedPlatform(ctx context.Context, db *postgres.DB, sim *statamicsim.Simulator, consumerID string) error {
	capped, err := db.Exec(ctx, `UPDATE consumers SET max_licenses = $2, revision = revision + 1
		WHERE id = $1 AND provider <> 'local' AND max_licenses IS NULL`, consumerID, demoCap)
	if err != nil || capped.RowsAffected() == 0 {
		return err
	}
	for n := range demoSites {
		name, domain := company(n)
		sim.Add(simulatorCredential, statamicsim.Site{Name: name, Domains: []string{domain}, CreatedAt: time.Now().AddDate(0, 0, 2*(n-demoSites))})
	}
	_, err = db.Exec(ctx, `INSERT INTO inventory SELECT $1, (now() AT TIME ZONE 'UTC')::date - ago, $2 - ago / 2, $2 - ago / 2 + 2 * (ago % 11 = 0)::int
		FROM generate_series(1, $3::int - 1) ago ON CONFLICT DO NOTHING`, consumerID, demoSites, demoDays)
	return err
}

// generateTraffic makes some traffic for the overview, and one change behind Keyward's back, until ctx ends.
func (s *Stack) generateTraffic(ctx context.Context) {
	for calls := 1; ; calls++ {
		select {
		case <-ctx.Done():
			return
		case <-time.After(callEvery):
		}
		listFails(ctx, s.env.url, s.env.localToken)
		if calls == meddleAfter && s.sim != nil {
			meddle(s.sim)
		}
	}
}
