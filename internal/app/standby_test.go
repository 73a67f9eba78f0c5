package app_test

import (
	"bytes"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/app/devstack"
	"keyward/internal/platform/postgres"
	"keyward/internal/testkit/apptest"
	"keyward/internal/testkit/testenv"
)

// withStandby starts a cluster on a primary and a streaming standby of its own.
// It returns a way to the standby, and one that waits for it to catch up.
func withStandby(t *testing.T, settings ...string) (c *apptest.Cluster, standby *postgres.DB, catchUp func()) {
	t.Helper()
	primary, err := devstack.StartScratchPostgres(t.Context(), t.TempDir())
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, primary.Stop()) })
	require.NoError(t, postgres.MigrateUp(t.Context(), primary.URL("postgres")))
	second, err := primary.StartStandby(t.Context(), t.TempDir())
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, second.Stop()) })

	c = apptest.StartOn(t, primary.URL("postgres"), append(settings, apptest.Impatient, "PUBLIC_RATE=100000", "DATABASE_STANDBY_URL="+second.URL("postgres"))...)
	standby = testenv.Pool(t, second.URL("postgres")+"&target_session_attrs=standby")
	return c, standby, func() {
		var written string
		require.NoError(t, c.DB.QueryRow(t.Context(), `SELECT pg_current_wal_insert_lsn()::text`).Scan(&written))
		apptest.Eventually(t, "the standby has caught up", func() (done bool) {
			return standby.QueryRow(t.Context(), `SELECT pg_last_wal_replay_lsn() >= $1::pg_lsn`, written).Scan(&done) == nil && done
		})
	}
}

func TestTheStandbyAnswersOnlyWhileThePrimaryCannot(t *testing.T) {
	t.Parallel()
	c, standby, catchUp := withStandby(t, "STANDBY_MAX_LAG=2s")
	v := c.Local()
	v.Post(plans, `{"code": "floating", "name": "A plan", "max_activations": 1, "seat_lease": "PT10M"}`).Is(t, 201)
	v.Post(plans, `{"code": "offline", "name": "A plan", "certificate_life": "P10Y"}`).Is(t, 201)
	l := v.Create(t, `{"name": "A customer", "plan": "floating"}`)
	floating := c.Software(v, l.Key)
	offline := c.Software(v, v.Create(t, `{"name": "A customer", "plan": "offline"}`).Key)
	suspended := c.Software(v, v.Create(t, `{"name": "A customer", "suspended": true}`).Key)
	floating = floating.As("desk")
	floating.Activate().Is(t, 200)
	keys := apptest.PublicKeys(t, c, v.ID)
	primaryAnswers := func() bool { return !bytes.Contains(floating.Post("/api/validate").Body, []byte(`"stale"`)) }

	for name, fail := range outages {
		_, unseen := c.AddToken(t, v, "{}")
		catchUp()
		fail(c.Postgres)
		late := c.AddReplica()
		for _, r := range []*apptest.Replica{c.Replica, late} {
			assert.Equal(t, "valid", floating.On(r).Verdict(t), name)
			assert.Equal(t, "suspended", suspended.On(r).Verdict(t), name)
			for _, answer := range []apptest.Answer{
				floating.On(r).Post("/api/validate"), floating.On(r).Certify(), floating.On(r).WithHeartbeat().Certify(),
				c.Client("").On(r).Get(jwks + "?consumer=" + v.ID), unseen.On(r).Get("/api/me"),
				unseen.On(r).Get(licenses), unseen.On(r).Get(l.Path()), unseen.On(r).Get(l.Path() + "/activations"), unseen.On(r).Get(plans),
			} {
				assert.True(t, answer.Is(t, 200).Meta(t).Stale, "%s: %s", name, answer.Body)
			}
			short := apptest.Data[apptest.Certificate](t, offline.On(r).Certify())
			assert.WithinDuration(t, time.Now().Add(time.Hour), short.ExpiresAt, time.Minute)
			claims, err := apptest.VerifyCertificate(short.Certificate, v.ID, keys)
			require.NoError(t, err)
			assert.Equal(t, true, claims["stale"])
			suspended.On(r).Certify().Fails(t, 503, "service_unavailable")
			c.Software(v, "issued-a-moment-ago").On(r).Certify().Fails(t, 503, "service_unavailable")
			floating.On(r).Heartbeat().Fails(t, 503, "service_unavailable")
			assert.Contains(t, string(v.On(r).Get("/readyz").Is(t, 200).Body), `"postgres":"down","redis":"up","standby":"up"`)
		}
		assert.Contains(t, c.Logs(), "a seat's lease was not renewed")
		late.Stop()
		c.Postgres.Restore()
		apptest.Eventually(t, "the primary answers", primaryAnswers)
	}

	_, err := standby.Exec(t.Context(), `SELECT pg_wal_replay_pause()`)
	require.NoError(t, err)
	v.Post(l.Path()+"/suspend", "").Is(t, 200)
	c.Postgres.Cut() // which breaks the open connections, and no more
	c.Postgres.Restore()
	assert.Equal(t, "suspended", floating.Verdict(t))
	apptest.Eventually(t, "the lag shows", func() bool { return bytes.Contains(v.Get("/readyz").Body, []byte(`"standby":"lagging"`)) })
	c.Postgres.Cut()
	assert.Contains(t, floating.Post("/api/validate").Fails(t, 503, "service_unavailable").Detail, "too far behind")
}

func TestASilentPrimaryIsNotWaitedForAgain(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t, apptest.Impatient)
	shop := c.Local()
	software := c.Software(shop, shop.Create(t, `{"name": "Shop"}`).Key).As("desk")
	c.Postgres.Silence()
	software.Post("/api/validate").Fails(t, 503, "service_unavailable")
	for _, answer := range []apptest.Answer{software.Post("/api/validate"), software.Activate(), shop.Get(licenses)} {
		assert.Contains(t, answer.Fails(t, 503, "service_unavailable").Detail, "stopped answering")
	}
	c.Postgres.Restore()
	apptest.Eventually(t, "it answers again", func() bool { return software.Activate().Status == 200 })
}
