package app_test

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/license"
	"keyward/internal/license/certificate"
	"keyward/internal/platform/postgres"
	"keyward/internal/platform/secret"
	"keyward/internal/testkit/apptest"
	"keyward/internal/testkit/testenv"
)

// unstartedKey is that of a license of schema 25 whose term waits for a first activation. That release
// called it valid, because it has no seat limit.
const unstartedKey = "3VTH4-RJG4C-GNEG4-QWZ62-ZEIPJ"

func TestDataOfEachReleaseGivesItsAnswersAfterAnUpgrade(t *testing.T) {
	t.Parallel()
	for _, schema := range []int64{9, 25} {
		t.Run(fmt.Sprint("schema ", schema), func(t *testing.T) {
			t.Parallel()
			c, r := upgraded(t, schema)
			for _, call := range r.Calls {
				client := c.Client(call.Token)
				if call.Key != "" {
					client = client.Keyed(call.Key)
				}
				if call.Async {
					client = client.Async()
				}
				path := call.Path
				if path == jwks { // This is what the upgrade's proxy rule does.
					path += "?consumer=" + firstVendor(t, c)
				}
				answer := client.Do(call.Method, path, call.Body).Is(t, call.Status)
				assert.Equal(t, call.Key != "", apptest.Replayed(answer), call.Key)
				if call.Path == "/api/validate" && strings.Contains(call.Body, unstartedKey) {
					assertKeeps(t, call.Path, jsontext.Value(`{"data": {"code": "not_activated", "plan": "boxed", "expires_at": null}}`), answer.Body)
				} else if call.Answer != nil {
					assertKeeps(t, fmt.Sprintf("schema %d: %s %s", schema, call.Method, call.Path), call.Answer, answer.Body)
				}
			}
			assert.Zero(t, c.Sim.Calls("POST"))
			assert.Equal(t, c.Count(t, "licenses"), c.Count(t, `generate_series(1, (SELECT sum(n)::int FROM
				(SELECT * FROM tallies UNION ALL SELECT * FROM tally_changes) t WHERE measure = 'issued'))`), "the dashboard counts them")
		})
	}
}

func TestShippedBuildsKeepTheirKeysAfterAnUpgrade(t *testing.T) {
	t.Parallel()
	for _, schema := range []int64{9, 25} {
		t.Run(fmt.Sprint("schema ", schema), func(t *testing.T) {
			t.Parallel()
			c, r := upgraded(t, schema)
			vendor := apptest.Consumer{ID: firstVendor(t, c)}
			_, vendor.Client = c.AddToken(t, vendor, "{}")
			software := c.Software(vendor, vendor.Create(t, `{"name": "A customer"}`).Key)
			shipped := apptest.PublicKeys(t, c, vendor.ID)
			assert.Equal(t, c.Count(t, "consumers WHERE created_at < (SELECT max(tstamp) FROM goose_db_version)"),
				c.Count(t, "signing_keys WHERE state = 'current' AND id = ANY($1)", slices.Collect(maps.Keys(shipped))))

			ring, err := secret.ParseKeyring(secret.GenerateKey() + "," + r.EncryptionKey)
			require.NoError(t, err)
			_, err = apptest.VerifyCertificate(apptest.Data[apptest.Certificate](t, software.Certify()).Certificate, vendor.ID, shipped)
			require.NoError(t, err)

			// Schema 9 published no next key, and the dump of schema 25 has been rotated once.
			c.Admin.Post(vendor.Path()+"/signing-keys/rotate", "").Fails(t, 409, "locks_out_builds")

			_, err = ring.Rotate(t.Context(), c.DB, certificate.PrivateKeys)
			require.NoError(t, err)
			assert.Equal(t, c.Count(t, "(SELECT DISTINCT id FROM signing_keys) k"), c.Count(t, "(SELECT DISTINCT id, private_key FROM signing_keys) k"),
				"every consumer's copy of a key was encrypted again")
		})
	}
}

// upgradedSigner returns a signer on the migrated data of schema 25, which edit changes before the upgrade.
func upgradedSigner(t *testing.T, edit string) (*certificate.Signer, *postgres.DB) {
	t.Helper()
	r, dump := readRelease(t, 25)
	database := testenv.EmptyDatabase(t)
	m, err := postgres.Migrator(database)
	require.NoError(t, err)
	_, err = m.UpTo(t.Context(), 25)
	require.NoError(t, errors.Join(err, m.Close()))
	_, err = testenv.Pool(t, database).Exec(t.Context(), "SET LOCAL session_replication_role = replica;\n"+dump+edit)
	require.NoError(t, err)
	require.NoError(t, postgres.MigrateUp(t.Context(), database))

	db, err := postgres.Open(t.Context(), database, apptest.Patience)
	require.NoError(t, err)
	t.Cleanup(db.Close)
	ring, err := secret.ParseKeyring(r.EncryptionKey)
	require.NoError(t, err)
	return certificate.NewSigner(db, ring), db
}

// A server that began with schema 9 published its first key alone, and got a next key only with a later release.
func TestTheFirstRotationAfterAnUpgradeNeedsForce(t *testing.T) {
	t.Parallel()
	signer, _ := upgradedSigner(t, "DELETE FROM signing_keys WHERE retired_at IS NOT NULL")
	assert.ErrorContains(t, signer.RotateAll(t.Context(), false), "needs force")
}

func TestKeysThatTwoVendorsHadAtTheUpgradeStaySharedWhenOneIsGone(t *testing.T) {
	t.Parallel()
	const vendor = "(SELECT min(consumer_id) FROM licenses)"
	for _, test := range []struct {
		edit   string
		shared bool
	}{
		{edit: "UPDATE plans SET consumer_id = (SELECT min(id) FROM consumers WHERE id <> " + vendor + ")", shared: true},
		{edit: "DELETE FROM licenses WHERE consumer_id <> " + vendor + "; DELETE FROM plans WHERE consumer_id <> " + vendor, shared: false},
	} {
		signer, db := upgradedSigner(t, test.edit)
		var id string
		require.NoError(t, db.QueryRow(t.Context(), "SELECT "+vendor).Scan(&id))
		// Deleting the other consumers would delete these rows.
		_, err := db.Exec(t.Context(), "DELETE FROM signing_keys WHERE consumer_id <> $1", id)
		require.NoError(t, err)
		keys, err := signer.Keys(t.Context(), id)
		require.NoError(t, err)
		assert.Equal(t, test.shared, keys[0].Shared, test.edit)
	}
}

// firstVendor returns the id of the oldest consumer that has local licenses.
func firstVendor(t *testing.T, c *apptest.Cluster) (id string) {
	t.Helper()
	require.NoError(t, c.DB.QueryRow(t.Context(), `SELECT id FROM consumers WHERE id IN (SELECT consumer_id FROM licenses) ORDER BY created_at LIMIT 1`).Scan(&id))
	return id
}

// The deliveries were never tried, paused by Retry-After, waiting for a retry, or in flight.
func TestWaitingDeliveriesArriveAfterAnUpgrade(t *testing.T) {
	t.Parallel()
	_, r := upgraded(t, 25)
	secrets := map[string]string{}
	for _, waiting := range r.Undelivered {
		secrets[waiting.EventID] = waiting.Secret
	}
	require.NotEmpty(t, secrets)

	for range r.Undelivered {
		delivery := apptest.Await(t, r.listener.Deliveries)
		id := delivery.Event(t).ID
		require.Contains(t, secrets, id, "the event was delivered before")
		verifier, err := standardwebhooks.NewWebhook(secrets[id])
		require.NoError(t, err)
		assert.NoError(t, verifier.Verify(delivery.Body, delivery.Header))
		assert.Equal(t, "made-up-header", delivery.Header.Get("X-Api-Key"))
		delete(secrets, id)
	}
}

func TestUnresolvedOperationsAreResolvedAfterAnUpgrade(t *testing.T) {
	t.Parallel()
	c, _ := upgraded(t, 25, "RECONCILE_EVERY=50ms")

	// The queued writes belong to the consumer named "held", whose calls an admin had held.
	var held string
	require.NoError(t, c.DB.QueryRow(t.Context(), `SELECT id FROM consumers WHERE name = 'held'`).Scan(&held))
	c.Admin.Post("/api/consumers/"+held+"/breaker/reset", "").Is(t, http.StatusOK)

	// Each idempotency key is named after the state that its operation had in the dump.
	for key, state := range map[string]string{
		"queued-create": "succeeded",
		"queued-update": "succeeded",
		"queued-delete": "succeeded",
		"checking":      "failed",
		"sent":          "succeeded", // The provider has the site.
		"unknown":       "failed",    // The provider does not have the site.
		"review":        "needs_review",
	} {
		c.AwaitCount(t, 1, "operations WHERE idempotency_key = $1 AND state = $2", key, state)
	}
	assert.Equal(t, 1, c.Sim.Calls("POST"), "only the queued create buys a site")
	var names []string
	for _, site := range c.Sim.Sites("made-up-held") {
		names = append(names, site.Name)
	}
	assert.ElementsMatch(t, []string{"Renamed", "queued"}, names)
}

// assertKeeps checks that the JSON in now has every value of the JSON in was. It may have more fields.
func assertKeeps(t *testing.T, path string, was, now jsontext.Value) {
	t.Helper()
	switch was.Kind() {
	case '{':
		var old, current map[string]jsontext.Value
		require.NoError(t, errors.Join(json.Unmarshal(was, &old), json.Unmarshal(now, &current)), path)
		for name := range old {
			assertKeeps(t, path+"."+name, old[name], current[name])
		}
	case '[':
		var old, current []jsontext.Value
		require.NoError(t, errors.Join(json.Unmarshal(was, &old), json.Unmarshal(now, &current)), path)
		// Schema 9 did not publish the next signing key, which comes second.
		if strings.HasPrefix(path, "schema 9:") && strings.HasSuffix(path, "jwks.json.keys") {
			current = slices.Delete(current, 1, 2)
		}
		require.Len(t, current, len(old), path)
		for i := range old {
			assertKeeps(t, fmt.Sprintf("%s[%d]", path, i), old[i], current[i])
		}
	default:
		// These releases listed a seat under the spelling of its UUID that was first sent.
		if strings.Contains(path, "/activations.data[") && strings.HasSuffix(path, ".fingerprint") {
			was = jsontext.Value(`"` + license.SeatName(strings.Trim(string(was), `"`)) + `"`)
		}
		// Schema 25 showed this number for a license that lifts its plan's limit on seats.
		if string(was) == "2147483647" {
			was = jsontext.Value("null")
		}
		assert.JSONEq(t, string(was), string(now), path)
	}
}
