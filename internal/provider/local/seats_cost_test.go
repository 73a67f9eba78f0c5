package local_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/license"
	"keyward/internal/provider/local"
	"keyward/internal/testkit/apptest"
	"keyward/internal/testkit/testenv"
)

// seatsRead counts the rows and index entries of seats that Postgres reads for a call. A session reports
// its counts when it ends.
func (f floating) seatsRead(t *testing.T, planMode string, call func(license.LicenseeService) error) int {
	t.Helper()
	total := func() (n int) {
		require.NoError(t, f.db.QueryRow(t.Context(), `SELECT seq_tup_read + (SELECT sum(idx_tup_read) FROM pg_stat_user_indexes WHERE relid = t.relid)
			FROM pg_stat_user_tables t WHERE relname = 'activations'`).Scan(&n))
		return n
	}
	before := total()
	db := testenv.Pool(t, f.url+"&application_name=measured&plan_cache_mode="+planMode)
	require.NoError(t, call(license.LicenseeService{Registry: local.NewRegistry(db, 1)}))
	db.Close()
	apptest.Eventually(t, "the call's sessions have ended", func() (ended bool) {
		require.NoError(t, f.db.QueryRow(t.Context(), `SELECT count(*) = 0 FROM pg_stat_activity
			WHERE datname = current_database() AND application_name = 'measured'`).Scan(&ended))
		return ended && total() > before
	})
	return total() - before
}

func TestOneSeatOfManyIsFoundDirectlyWhenMostLicensesHaveOne(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	f := newFloating(t)
	f.seat(t, 1000, 0)
	_, err := f.db.Exec(ctx, `
		WITH l AS (
			INSERT INTO licenses (id, consumer_id, key, name, domains)
			SELECT 'lic_' || md5(i::text), $1, i, 'Shop', '{}' FROM generate_series(1, 10000) i RETURNING id)
		INSERT INTO activations (license_id, fingerprint, id, domain, label, created_at)
		SELECT id, md5(id), 'act_' || id, '', '', now() FROM l`, f.credential.ConsumerID)
	require.NoError(t, err)
	_, err = f.db.Exec(ctx, `ANALYZE`)
	require.NoError(t, err)

	seat := license.Seat{Fingerprint: "987"}
	calls := []struct {
		name string
		call func(license.LicenseeService) error
	}{
		{"validate", func(s license.LicenseeService) error {
			_, err := s.Validate(ctx, license.Question{Credential: f.credential, Fingerprint: seat.Fingerprint})
			return err
		}},
		{"heartbeat", func(s license.LicenseeService) error {
			_, err := s.Heartbeat(ctx, f.credential, seat)
			return err
		}},
		{"deactivate", func(s license.LicenseeService) error { return s.Deactivate(ctx, f.credential, seat) }},
		{"activate", func(s license.LicenseeService) error {
			_, _, err := s.Activate(ctx, f.credential, seat, "")
			return err
		}},
	}
	for _, planMode := range []string{"force_generic_plan", "force_custom_plan"} {
		for _, c := range calls {
			assert.Less(t, f.seatsRead(t, planMode, c.call), 20, "%s, %s", c.name, planMode)
		}
	}
}
