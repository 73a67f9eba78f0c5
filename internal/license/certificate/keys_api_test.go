package certificate_test

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/testkit/apptest"
)

const jwks = "/.well-known/jwks.json"

// vendor is a consumer with one license.
type vendor struct {
	apptest.Consumer
	t       *testing.T
	cluster *apptest.Cluster
	key     string
}

func newVendor(t *testing.T, c *apptest.Cluster) vendor {
	t.Helper()
	shop := c.Local()
	return vendor{Consumer: shop, t: t, cluster: c, key: shop.Create(t, `{"name": "A customer"}`).Key}
}

func (v vendor) keysPath() string { return "/api/consumers/" + v.ID + "/signing-keys" }

// kids returns the ids of the published keys, in their order.
func (v vendor) kids() []string {
	var set struct{ Keys []struct{ Kid string } }
	require.NoError(v.t, json.Unmarshal(v.cluster.Client("").Get(jwks+"?consumer="+v.ID).Is(v.t, 200).Body, &set))
	var kids []string
	for _, key := range set.Keys {
		kids = append(kids, key.Kid)
	}
	return kids
}

func (v vendor) ask(key string, known ...string) apptest.Answer {
	list, err := json.Marshal(known)
	require.NoError(v.t, err)
	return v.cluster.Client("").Post("/api/certificate", fmt.Sprintf(`{"consumer": %q, "key": %q, "nonce": "n-1", "known_keys": %s}`, v.ID, key, list))
}

// signedBy returns the id of the key that signs for a build that knows the given keys.
func (v vendor) signedBy(known ...string) string {
	certificate := apptest.Data[apptest.Certificate](v.t, v.ask(v.key, known...)).Certificate
	_, err := apptest.VerifyCertificate(certificate, v.ID, apptest.PublicKeys(v.t, v.cluster, v.ID))
	require.NoError(v.t, err)
	return kidOf(v.t, certificate)
}

func kidOf(t *testing.T, signed string) string {
	t.Helper()
	token, _, err := jwt.NewParser().ParseUnverified(signed, jwt.MapClaims{})
	require.NoError(t, err)
	return fmt.Sprint(token.Header["kid"])
}

func TestEachConsumerSignsWithItsOwnKeys(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop := newVendor(t, c)
	rival := newVendor(t, c)
	before := rival.kids()

	certificate := apptest.Data[apptest.Certificate](t, shop.ask(shop.key, before...)).Certificate
	_, err := apptest.VerifyCertificate(certificate, shop.ID, apptest.PublicKeys(t, c, rival.ID))
	require.ErrorIs(t, err, jwt.ErrTokenSignatureInvalid)

	c.Admin.Post(shop.keysPath()+"/rotate", "").Is(t, 200)
	c.Admin.Delete(shop.keysPath()+"/"+before[0]+"?force=true").Fails(t, 404, "not_found")
	rival.Post(rival.keysPath()+"/rotate", "").Fails(t, 403, "forbidden")
	assert.Equal(t, before, rival.kids())

	assert.Contains(t, c.Client("").Get(jwks).Fails(t, 422, "validation_failed").Detail, "?consumer=ID")
	c.Client("").Get(jwks+"?consumer=con_nobody").Fails(t, 404, "not_found")
}

func TestABuildThatNamesItsKeysSurvivesEveryRotation(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t, "PUBLIC_RATE=100000")
	shop := newVendor(t, c)
	build := shop.kids()
	first, second := build[0], build[1]
	assert.Equal(t, first, shop.signedBy(build...), "the next key waits")
	assert.Equal(t, second, shop.signedBy(second), "unless the build knows no other")

	c.Admin.Post(shop.keysPath()+"/rotate", "").Is(t, 200)
	assert.Equal(t, second, shop.signedBy(), "a build that names no keys survives the first rotation")
	for _, path := range []string{shop.keysPath() + "/rotate", "/api/admin/signing-keys/rotate"} {
		assert.Contains(t, c.Admin.Post(path, "").Fails(t, 409, "locks_out_builds").Detail, "will be locked out")
	}
	assert.Equal(t, second, shop.signedBy())

	for range 97 {
		c.Admin.Post(shop.keysPath()+"/rotate?force=true", "").Is(t, 200)
	}
	c.Admin.Post(shop.keysPath()+"/rotate?force=true", "").Fails(t, 409, "quota_exceeded")
	current := shop.kids()[0]
	assert.Equal(t, second, shop.signedBy(build...))
	assert.Equal(t, current, shop.signedBy())

	// Another replica withdraws the keys that this one has decrypted.
	admin := c.Admin.On(c.AddReplica())
	admin.Delete(shop.keysPath()+"/"+second).Fails(t, 409, "locks_out_builds")
	admin.Delete(shop.keysPath()+"/"+second+"?force=true").Is(t, 204)
	assert.Equal(t, first, shop.signedBy(build...))
	admin.Delete(shop.keysPath()+"/"+first+"?force=true").Is(t, 204)
	assert.Equal(t, current, shop.signedBy(build...))
	assert.Zero(t, c.Count(t, "signing_keys WHERE id = ANY($1)", build))

	assert.Contains(t, shop.ask(shop.key, slices.Repeat(build, 9)...).Fails(t, 422, "validation_failed").Errors, "known_keys")
	assert.Contains(t, shop.ask(shop.key, "sig_\x00").Fails(t, 422, "validation_failed").Errors, "known_keys")
}

func TestAWithdrawnCurrentOrNextKeyIsReplaced(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop := newVendor(t, c)
	build := shop.kids()

	c.Admin.Delete(shop.keysPath()+"/"+build[1]).Is(t, 204)
	c.Admin.Post(shop.keysPath()+"/rotate", "").Fails(t, 409, "locks_out_builds")
	next := shop.kids()[1]
	assert.NotContains(t, build, next)

	c.Admin.Delete(shop.keysPath()+"/"+build[0]).Fails(t, 409, "locks_out_builds")
	c.Admin.Delete(shop.keysPath()+"/"+build[0]+"?force=true").Is(t, 204)
	assert.Equal(t, next, shop.signedBy())
	assert.Len(t, shop.kids(), 2)
	assert.Equal(t, 2, c.Count(t, "events WHERE type = 'signing_key.withdrawn' AND consumer_id = $1", shop.ID))
}

func TestTheAdminRouteRotatesEveryConsumer(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop := newVendor(t, c)
	rival := newVendor(t, c)
	want := []string{shop.kids()[1], rival.kids()[1]}
	c.Admin.Post("/api/admin/signing-keys/rotate", "").Is(t, 200)
	assert.Equal(t, want, []string{shop.signedBy(), rival.signedBy()})
}

func TestKeysAreMadeOnceAndStoredEncrypted(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop := c.Local()
	var answers []<-chan apptest.Answer
	for range 8 {
		answers = append(answers, c.Client("").Go("GET", jwks+"?consumer="+shop.ID, ""))
	}
	bodies := map[string]bool{}
	for _, answer := range answers {
		bodies[string(apptest.Await(t, answer).Is(t, 200).Body)] = true
	}
	assert.Len(t, bodies, 1)
	assert.Equal(t, 2, c.Count(t, "signing_keys"))

	var public, stored []byte
	require.NoError(t, c.DB.QueryRow(t.Context(), "SELECT public_key, private_key FROM signing_keys LIMIT 1").Scan(&public, &stored))
	require.GreaterOrEqual(t, len(stored), ed25519.SeedSize)
	for rest := stored; len(rest) >= ed25519.SeedSize; rest = rest[1:] {
		assert.False(t, ed25519.PublicKey(public).Equal(ed25519.NewKeyFromSeed(rest[:ed25519.SeedSize]).Public()))
	}
}

func refusalOf(t *testing.T, answer apptest.Answer) string {
	t.Helper()
	answer.Fails(t, 422, "license_invalid")
	var problem struct{ Refusal string }
	require.NoError(t, json.Unmarshal(answer.Body, &problem))
	return problem.Refusal
}

func TestARefusalIsSignedOverTheNonceAndIsNoCertificate(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop := newVendor(t, c)
	shop.Post("/api/plans", `{"code": "floating", "name": "A plan", "max_activations": 1, "seat_lease": "PT10M"}`).Is(t, 201)
	floating := shop.Create(t, `{"name": "A customer", "plan": "floating"}`).Key
	build := shop.kids()
	keys := apptest.PublicKeys(t, c, shop.ID)
	for range 2 {
		c.Admin.Post(shop.keysPath()+"/rotate?force=true", "").Is(t, 200)
	}

	for _, test := range []struct{ sent, hashed, verdict string }{
		{sent: " no-such\n-key", hashed: "no-such-key", verdict: `"verdict": "not_found"`},
		{sent: "schlüssel", hashed: "schlüssel", verdict: `"verdict": "not_found"`},
		{sent: floating, hashed: floating, verdict: `"verdict": "not_activated", "floating": true`},
	} {
		refusal := refusalOf(t, shop.ask(test.sent, build...))
		claims := jwt.MapClaims{}
		_, err := jwt.ParseWithClaims(refusal, claims, func(*jwt.Token) (any, error) { return keys[build[1]], nil }, jwt.WithoutClaimsValidation())
		require.NoError(t, err)
		payload, err := json.Marshal(claims)
		require.NoError(t, err)
		assert.JSONEq(t, fmt.Sprintf(`{"iss": "keyward-refusal", "consumer": %q, "key_sha256": "%x", "nonce": "n-1", "exp": 1, %s}`,
			shop.ID, sha256.Sum256([]byte(test.hashed)), test.verdict), string(payload))
		_, err = jwt.Parse(refusal, func(*jwt.Token) (any, error) { return keys[build[1]], nil })
		require.ErrorIs(t, err, jwt.ErrTokenExpired)
	}

	assert.Empty(t, refusalOf(t, c.Software(shop.Consumer, "no-such-key").Certify()), "there is no nonce")
	shop.ID = "con_nobody"
	assert.Empty(t, refusalOf(t, shop.ask(shop.key)))
}

func TestACertificateShowsGraceAndMeters(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop := newVendor(t, c)
	expired := time.Now().Add(-time.Hour).Truncate(time.Second).UTC()
	l := shop.Create(t, fmt.Sprintf(`{"name": "Late", "expires_at": %q, "grace": "P1D", "meters": {"exports": {"limit": 5}}}`, expired.Format(time.RFC3339)))

	claims, err := apptest.VerifyCertificate(apptest.Data[apptest.Certificate](t, shop.ask(l.Key)).Certificate, shop.ID, apptest.PublicKeys(t, c, shop.ID))
	require.NoError(t, err)
	assert.Equal(t, true, claims["in_grace"])
	assert.Equal(t, expired.AddDate(0, 0, 1).Format(time.RFC3339), claims["grace_until"])
	meters, err := json.Marshal(claims["meters"])
	require.NoError(t, err)
	assert.JSONEq(t, `{"exports": {"used": 0, "limit": 5, "resets_at": null}}`, string(meters))
}
