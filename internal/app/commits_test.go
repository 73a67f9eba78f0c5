package app_test

import (
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/app/devstack"
	"keyward/internal/platform/postgres"
	"keyward/internal/testkit/apptest"
)

// withOwnPostgres starts a cluster on a server whose settings the test may change.
func withOwnPostgres(t *testing.T) *apptest.Cluster {
	t.Helper()
	primary, err := devstack.StartScratchPostgres(t.Context(), t.TempDir())
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, primary.Stop()) })
	require.NoError(t, postgres.MigrateUp(t.Context(), primary.URL("postgres")))
	return apptest.StartOn(t, primary.URL("postgres"), apptest.Impatient)
}

func configure(t *testing.T, c *apptest.Cluster, setting, value string) {
	t.Helper()
	c.Exec(t, `ALTER SYSTEM SET `+setting+` = '`+value+`'`)
	c.Exec(t, `SELECT pg_reload_conf()`)
}

// loseStandby makes commits wait for a standby that does not exist. It returns once
// the checkpointer, which announces that to all sessions, has read the setting.
func loseStandby(t *testing.T, c *apptest.Cluster) {
	t.Helper()
	configure(t, c, "synchronous_standby_names", "gone")
	// A new session has the setting only once the server has told all of its processes to read it.
	apptest.Eventually(t, "Postgres has read the setting", func() bool {
		session, err := pgx.Connect(t.Context(), c.DatabaseURL)
		require.NoError(t, err)
		defer session.Close(t.Context())
		var names string
		require.NoError(t, session.QueryRow(t.Context(), `SHOW synchronous_standby_names`).Scan(&names))
		return names == "gone"
	})
	c.Exec(t, `CHECKPOINT`)
}

func awaitPostgresState(t *testing.T, c *apptest.Cluster, state string) {
	t.Helper()
	apptest.Eventually(t, "Postgres is "+state, func() bool {
		return strings.Contains(string(c.Admin.Get("/readyz").Is(t, 200).Body), `"postgres":"`+state+`"`)
	})
}

func TestWhileTheSynchronousStandbyIsGone(t *testing.T) {
	t.Parallel()
	c := withOwnPostgres(t)
	shop := c.Local()
	sold := shop.Keyed("sold").Create(t, `{"name": "Sold", "expires_at": "2040-01-01T00:00:00Z"}`)
	_, unseen := c.AddToken(t, shop, "{}")
	expiry := func() string {
		return apptest.Data[struct {
			ExpiresAt string `json:"expires_at"`
		}](t, shop.Get(sold.Path())).ExpiresAt
	}

	// The lock holds both writes back until the standby is gone, which is too late to refuse them. The
	// checkpoint leaves little for loseStandby's own, which must end before the writes give up on the lock.
	c.Exec(t, `CHECKPOINT`)
	hold, err := c.DB.Begin(t.Context())
	require.NoError(t, err)
	_, err = hold.Exec(t.Context(), `LOCK events`)
	require.NoError(t, err)
	create := shop.Keyed("order-1").Go("POST", licenses, apptest.Order)
	renewal := shop.Go("POST", sold.Path()+"/renew", `{"by": "P1Y"}`)
	c.AwaitCount(t, 2, `pg_stat_activity WHERE wait_event_type = 'Lock' AND query LIKE '%INSERT INTO events%'`)
	loseStandby(t, c)
	require.NoError(t, hold.Rollback(t.Context()))

	for _, inDoubt := range []<-chan apptest.Answer{create, renewal} {
		assert.True(t, apptest.Await(t, inDoubt).Fails(t, 503, "service_unavailable").OutcomeUnknown)
	}
	awaitPostgresState(t, c, "stalled")
	assert.Contains(t, apptest.Scrape(t, c.Replica), `keyward_store_up{store="postgres"} 0`)
	for _, refused := range []apptest.Answer{
		shop.Keyed("order-1").Post(licenses, apptest.Order), shop.Post(licenses, apptest.Order), shop.Delete(licenses + "/lic_none"),
	} {
		problem := refused.Fails(t, 503, "service_unavailable")
		assert.Contains(t, problem.Detail, "synchronous standby")
		assert.False(t, problem.OutcomeUnknown)
	}
	assert.Equal(t, []apptest.License{sold}, unseen.Licenses(t), "reads work, and show nothing that no standby has")
	assert.Equal(t, "2040-01-01T00:00:00Z", expiry())
	assert.Equal(t, "valid", c.Software(shop, sold.Key).Verdict(t))

	configure(t, c, "synchronous_standby_names", "")
	awaitPostgresState(t, c, "up")
	assert.True(t, apptest.Replayed(shop.Keyed("order-1").Post(licenses, apptest.Order).Is(t, 201)))
	assert.Len(t, shop.Licenses(t), 2)
	assert.Equal(t, "2041-01-01T00:00:00Z", expiry())
}

// A restart of Postgres, or an admin's cancel, shows a commit that no standby has.
// These successes write nothing of their own, and must wait for the standby all the same.
func TestASuccessThatRestsOnAnEarlierWriteWaitsForTheStandby(t *testing.T) {
	t.Parallel()
	c := withOwnPostgres(t)
	shop, outside := c.Local(), c.Statamic()
	shop.Keyed("order-1").Post(licenses, apptest.Order).Is(t, 201)
	gone := shop.Issue(t, "gone.example.com")
	shop.Delete(gone.Path()).Is(t, 204)
	apptest.FailAll(c, apptest.FailBeforeCommit)
	queued := apptest.Enqueue(t, outside.Client, apptest.OrderedDomain)
	apptest.Eventually(t, "it is canceled", func() bool { return outside.Post(queued.Path()+"/cancel", "").Status == 200 })

	// The requests come before the replica has found out that the standby is gone.
	loseStandby(t, c)
	for _, repeat := range []<-chan apptest.Answer{
		shop.Keyed("order-1").Go("POST", licenses, apptest.Order), shop.Go("DELETE", gone.Path(), ""), outside.Go("POST", queued.Path()+"/cancel", ""),
	} {
		apptest.Await(t, repeat).Fails(t, 503, "service_unavailable")
	}
	configure(t, c, "synchronous_standby_names", "")
}

func TestACommitThatEndsLateStillOutdatesTheCaches(t *testing.T) {
	t.Parallel()
	c := withOwnPostgres(t)
	shop := c.Statamic()
	site := shop.Issue(t, "shop.example.com")
	tagged := func() bool {
		return len(apptest.Data[[]apptest.License](t, shop.Get(licenses+"?reference=client-1"))) == 1
	}

	loseStandby(t, c)
	require.True(t, shop.Patch(site.Path(), `{"reference": "client-1"}`).Fails(t, 503, "service_unavailable").OutcomeUnknown)
	require.False(t, tagged())
	configure(t, c, "synchronous_standby_names", "")
	apptest.Eventually(t, "the list has the tag", tagged)
}
