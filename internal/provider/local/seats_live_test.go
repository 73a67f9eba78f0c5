package local_test

import (
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/field"
	"keyward/internal/field/cursor"
	"keyward/internal/idempotency"
	"keyward/internal/license"
	"keyward/internal/platform/postgres"
	"keyward/internal/provider/local"
	"keyward/internal/testkit/listcost"
	"keyward/internal/testkit/testenv"
)

// floating is a license whose seats last ten minutes, in a database of its own.
type floating struct {
	license.License
	url        string
	db         *postgres.DB
	credential license.Credential
}

func newFloating(t *testing.T) floating {
	t.Helper()
	url := testenv.Database(t)
	db := testenv.Pool(t, url)
	p, req := newAccount(t, db)
	licenses := license.Service{Provider: p}
	_, err := licenses.CreatePlan(t.Context(), req, license.PlanChange{
		Code: field.Some("floating"), Name: field.Some("Floating"), SeatLease: field.Some(license.Period("PT10M")), SelfService: field.Some(true),
	})
	require.NoError(t, err)
	made, err := p.Create(t.Context(), req, license.Change{Name: field.Some("Campus"), Terms: license.TermsChange{Plan: field.Some("floating")}}, false)
	require.NoError(t, err)
	return floating{*made.License, url, db, license.Credential{ConsumerID: req.ConsumerID, Key: made.License.Key}}
}

// seat adds seats whose fingerprints count up with their age. The live ones are spread evenly among the lapsed.
func (f floating) seat(t *testing.T, live, lapsed int) (liveOldestFirst []string) {
	t.Helper()
	all := live + lapsed
	for i := range all {
		if i*live%all < live {
			liveOldestFirst = append(liveOldestFirst, strconv.Itoa(i))
		}
	}
	_, err := f.db.Exec(t.Context(), `INSERT INTO activations (license_id, fingerprint, id, domain, label, created_at, last_seen_at)
		SELECT $1, i, 'act_' || i, '', '', to_timestamp(1700000000 + i),
			now() - CASE WHEN i * $2 % $3 < $2 THEN interval '0' ELSE interval '1 day' END - i * 7919 % 10007 * interval '1 ms'
		FROM generate_series(0, $3::bigint - 1) i ORDER BY md5(i::text)`, f.ID, live, all)
	require.NoError(t, err)
	return liveOldestFirst
}

func fingerprints(seats []license.Activation) (names []string) {
	for _, a := range seats {
		names = append(names, a.Fingerprint)
	}
	return names
}

func (f floating) exportedSeats(t *testing.T, db *postgres.DB) (names []string, _ error) {
	t.Helper()
	err := local.New(db, f.credential.ConsumerID).Export(t.Context(), func(license.PlanRecord) error { return nil }, func(r license.Record) error {
		names = append(names, fingerprints(r.Seats)...)
		return nil
	})
	return names, err
}

func TestListsCountsAndExportsHaveExactlyTheLiveSeats(t *testing.T) {
	t.Parallel()
	f := newFloating(t)
	for _, seats := range []struct{ live, lapsed int }{{0, 40}, {40, 0}, {31, 32}, {32, 32}, {32, 31}, {600, 200}, {600, 2100}} {
		_, err := f.db.Exec(t.Context(), `DELETE FROM activations`)
		require.NoError(t, err)
		want := f.seat(t, seats.live, seats.lapsed)

		var listed []string
		for after, more := (cursor.Cursor{}), true; more; more = !after.IsZero() {
			page, err := local.New(f.db, f.credential.ConsumerID).Activations(t.Context(), f.ID, after, 25)
			require.NoError(t, err)
			listed = append(listed, fingerprints(page.Items)...)
			after = page.Next
		}
		slices.Reverse(listed)
		assert.Equal(t, want, listed, seats)

		exported, err := f.exportedSeats(t, f.db)
		require.NoError(t, err)
		assert.Equal(t, want, exported, seats)

		match, err := local.NewRegistry(f.db, 1).Find(t.Context(), license.LookUp{Credential: f.credential})
		require.NoError(t, err)
		assert.Equal(t, seats.live, match.SeatsUsed, seats)
	}
}

func TestReadingLiveSeatsCostsLittleBesideManyOthers(t *testing.T) {
	t.Parallel()
	for _, seats := range []struct{ live, lapsed int }{{1, 50_000}, {20_000, 10}} {
		t.Run(fmt.Sprint(seats), func(t *testing.T) {
			t.Parallel()
			f := newFloating(t)
			f.seat(t, seats.live, seats.lapsed)
			reads := map[string]func(*postgres.DB) error{
				"list": func(db *postgres.DB) error {
					_, err := local.New(db, f.credential.ConsumerID).Activations(t.Context(), f.ID, cursor.Cursor{}, 25)
					return err
				},
				"count": func(db *postgres.DB) error {
					_, err := local.NewRegistry(db, 1).Find(t.Context(), license.LookUp{Credential: f.credential})
					return err
				},
				"portal's list": func(db *postgres.DB) error {
					_, err := local.NewRegistry(db, 1).Seats(t.Context(), f.credential, f.License, cursor.Cursor{}, 25)
					return err
				},
			}
			if seats.live == 1 {
				reads["export"] = func(db *postgres.DB) error {
					_, err := f.exportedSeats(t, db)
					return err
				}
			}
			for _, statistics := range []string{"SELECT", "ANALYZE", "VACUUM ANALYZE"} {
				_, err := f.db.Exec(t.Context(), statistics)
				require.NoError(t, err)
				for name, read := range reads {
					cost, err := listcost.Of(t.Context(), f.url, read)
					require.NoError(t, err)
					assert.Positive(t, cost.Buffers)
					assert.Less(t, cost.Buffers, 150, "%s after %s\n%s", name, statistics, cost.Plans)
				}
			}
		})
	}
}

func TestFreeingASeatThatOutlivedAnOutageIsRecorded(t *testing.T) {
	t.Parallel()
	f := newFloating(t)
	ctx := t.Context()
	f.seat(t, 4, 0)
	// The outage began five minutes after the heartbeats of three seats, and eleven after that of the last.
	_, err := f.db.Exec(ctx, `INSERT INTO outages (began, ended) VALUES (now() - interval '1 hour', now());
		UPDATE activations SET last_seen_at = now() - interval '1 minute' * CASE fingerprint WHEN '3' THEN 71 ELSE 65 END`)
	require.NoError(t, err)

	registry := local.NewRegistry(f.db, 1)
	require.NoError(t, registry.Deactivate(ctx, f.credential, license.Seat{Fingerprint: "0"}))
	require.NoError(t, registry.Free(ctx, f.credential, "act_1"))
	for _, id := range []string{"act_2", "act_3"} {
		_, err = local.New(f.db, f.credential.ConsumerID).RemoveActivation(ctx, idempotency.Request{ConsumerID: f.credential.ConsumerID}, f.ID, id)
		require.NoError(t, err)
	}
	assert.Equal(t, []string{"act_0", "act_1", "act_2"}, f.deactivated(t))
}

func TestASeatThatOutlivedAnOutageIsListedWithTheRestOfItsLease(t *testing.T) {
	t.Parallel()
	f := newFloating(t)
	f.seat(t, 1, 0)
	// The outage began four minutes into the lease of ten.
	exec(t, f.db, `INSERT INTO outages (began, ended) VALUES (now() - interval '1 hour', now());
		UPDATE activations SET last_seen_at = now() - interval '64 minutes'`)
	page, err := local.New(f.db, f.credential.ConsumerID).Activations(t.Context(), f.ID, cursor.Cursor{}, 25)
	require.NoError(t, err)
	require.Len(t, page.Items, 1)
	seat := page.Items[0]
	assert.Equal(t, 70*time.Minute, seat.ExpiresAt.Sub(*seat.LastSeenAt))
}

func TestDroppingASeatThatNoSiteCanUseIsRecorded(t *testing.T) {
	t.Parallel()
	f := newFloating(t)
	f.seat(t, 1, 0)
	licenses := license.Service{Provider: local.New(f.db, f.credential.ConsumerID)}
	_, err := licenses.UpdatePlan(t.Context(), idempotency.Request{ConsumerID: f.credential.ConsumerID}, "floating", license.PlanChange{
		SeatBy: field.Some(license.ByDomain), MaxActivations: field.Some(new(1)),
	})
	require.NoError(t, err)
	_, _, err = license.LicenseeService{Registry: local.NewRegistry(f.db, 1)}.Activate(t.Context(), f.credential, license.Seat{Domain: "example.com"}, "")
	require.NoError(t, err)
	assert.Equal(t, []string{"act_0"}, f.deactivated(t))
}

func (f floating) deactivated(t *testing.T) (ids []string) {
	t.Helper()
	require.NoError(t, f.db.QueryRow(t.Context(),
		`SELECT array_agg(details->>'activation_id' ORDER BY details->>'activation_id') FROM events WHERE type = 'license.deactivated'`).Scan(&ids))
	return ids
}
