package app_test

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/testkit/apptest"
	"keyward/internal/testkit/testenv"
)

func runPostgresTool(t *testing.T, name string, args ...string) {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), testenv.PostgresBin(t, name), args...).CombinedOutput()
	require.NoError(t, err, "%s: %s", name, output)
}

// The commands are those of docs/backups.md.
func TestARestoredDumpCarriesOn(t *testing.T) {
	t.Parallel()
	c, outside := apptest.StartJournal(t, apptest.Loopback)
	shop, endpoint := c.Local(), apptest.Listen(t, nil)
	c.AddWebhook(t, shop, endpoint, "license.suspended")
	const seated = `{"name": "Café", "max_activations": 1, "entitlements": {"pro": true}, "metadata": {"plan": 3}}`
	made := shop.Keyed("order-1").Create(t, seated)
	laptop := c.Software(shop, made.Key).As("laptop").Needing("pro")
	laptop.Needing().Activate().Is(t, 200)
	stored, keys := shop.Get(made.Path()).Is(t, 200).Body, apptest.PublicKeys(t, c, shop.ID)
	unresolved := apptest.UnknownCreate(t, c, apptest.FailAfterCommit, outside.Client)
	trail := shop.Follow(t, events)

	dump, restored := filepath.Join(t.TempDir(), "keyward.dump"), testenv.EmptyDatabase(t)
	runPostgresTool(t, "pg_dump", "--format=custom", "--exclude-table-data=requests", "--file="+dump, c.DatabaseURL)

	// The dump misses these.
	late := outside.Keyed("order-2").Issue(t, "late.example.com")
	for range 5 {
		shop.Issue(t, "lost.example.com")
	}
	trail.News(t)

	c.Replica.Stop()
	runPostgresTool(t, "pg_restore", "--no-owner", "--single-transaction", "--dbname="+restored, dump)
	runPostgresTool(t, "psql", "--command=SELECT setval('event_positions', nextval('event_positions') + 1000000000)", restored)
	c.Replica = c.AddReplica("DATABASE_URL="+restored, "RECONCILE_EVERY=20ms")
	shop.Client, outside.Client, laptop = shop.On(c.Replica), outside.On(c.Replica), laptop.On(c.Replica)

	assert.Equal(t, []apptest.License{made}, shop.Licenses(t))
	assert.Equal(t, stored, shop.Get(made.Path()).Body)
	assert.True(t, apptest.Replayed(shop.Keyed("order-1").Post(licenses, seated)))
	assert.Equal(t, "valid", laptop.Verdict(t))
	_, err := apptest.VerifyCertificate(apptest.Data[apptest.Certificate](t, laptop.Certify()).Certificate, shop.ID, keys)
	assert.NoError(t, err, "the signing key is the same")

	outside.Outcome(t, unresolved, "succeeded")
	again := outside.Keyed("order-2").Post(licenses, `{"name": "late.example.com", "domain": "late.example.com"}`)
	assert.Equal(t, late.ID, again.Fails(t, 409, "domain_taken").LicenseID)
	assert.Equal(t, 2, c.Sim.Calls("POST"))

	shop.Post(made.Path()+"/suspend", "").Is(t, 200)
	suspended := apptest.OnlyEvent(t, trail.On(c.Replica), "license.suspended")
	assert.Equal(t, suspended.ID, apptest.Await(t, endpoint.Deliveries).Event(t).ID)
}
