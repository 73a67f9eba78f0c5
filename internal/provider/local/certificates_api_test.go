package local_test

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/testkit/apptest"
)

func TestAnotherLibraryVerifiesACertificateUnlessItWasChanged(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop := c.Local()
	l := shop.Create(t, `{"name": "Shop", "domain": "example.com", "entitlements": {"projects": 5}, "metadata": {"private": true}}`)
	got := apptest.Data[apptest.Certificate](t, c.Software(shop, l.Key+"\n").At("example.com").As("desk").Certify())
	keys := apptest.PublicKeys(t, c, shop.ID)

	claims, err := apptest.VerifyCertificate(got.Certificate, shop.ID, keys)
	require.NoError(t, err)
	payload, err := json.Marshal(claims)
	require.NoError(t, err)
	assert.JSONEq(t, fmt.Sprintf(`{"iss": "keyward", "aud": %q, "sub": %q, "iat": %d, "exp": %d, "key_sha256": "%x",
		"domains": ["example.com"], "entitlements": {"projects": 5}, "fingerprint": "desk"}`,
		shop.ID, l.ID, got.ExpiresAt.AddDate(0, 0, -30).Add(-5*time.Minute).Unix(), got.ExpiresAt.Unix(), sha256.Sum256([]byte(l.Key))), string(payload))

	_, err = apptest.VerifyCertificate(got.Certificate, c.Admin.ID, keys)
	require.ErrorIs(t, err, jwt.ErrTokenInvalidAudience)
	parts := strings.Split(got.Certificate, ".")
	parts[1] = base64.RawURLEncoding.EncodeToString([]byte(strings.Replace(string(payload), `"projects":5`, `"projects":9`, 1)))
	_, err = apptest.VerifyCertificate(strings.Join(parts, "."), shop.ID, keys)
	require.ErrorIs(t, err, jwt.ErrTokenSignatureInvalid)
}

func TestACertificateNeverOutlastsItsLicense(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop, end := c.Local(), time.Now().Add(time.Hour)
	l := shop.Create(t, fmt.Sprintf(`{"name": "Trial", "expires_at": %q}`, end.Truncate(time.Second).Add(900*time.Millisecond).Format(time.RFC3339Nano)))
	claims, err := apptest.VerifyCertificate(apptest.Data[apptest.Certificate](t, c.Software(shop, l.Key).Certify()).Certificate, shop.ID, apptest.PublicKeys(t, c, shop.ID))
	require.NoError(t, err)
	assert.EqualValues(t, end.Unix(), claims["exp"])

	shop.Patch(l.Path(), `{"expires_at": "2999-01-01T00:00:00Z"}`).Is(t, 200)
	assert.WithinDuration(t, time.Now().Add(30*24*time.Hour), apptest.Data[apptest.Certificate](t, c.Software(shop, l.Key).Certify()).ExpiresAt, time.Hour)
}

func TestACertificateCarriesItsNonceAndVerifiesOnASlowClock(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop := c.Local()
	l := shop.Create(t, `{"name": "Shop"}`)
	ask := func(path, nonce string) apptest.Answer {
		return c.Client("").Post(path, fmt.Sprintf(`{"consumer": %q, "key": %q, "nonce": %q}`, shop.ID, strings.ToLower(l.Key), nonce))
	}
	claims, err := apptest.VerifyCertificate(apptest.Data[apptest.Certificate](t, ask("/api/certificate", "n-1")).Certificate, shop.ID, apptest.PublicKeys(t, c, shop.ID))
	require.NoError(t, err)
	assert.Equal(t, "n-1", claims["nonce"])
	assert.Equal(t, fmt.Sprintf("%x", sha256.Sum256([]byte(l.Key))), claims["key_sha256"], "of the key as it is stored")
	require.NoError(t, jwt.NewValidator(jwt.WithIssuedAt(), jwt.WithTimeFunc(func() time.Time { return time.Now().Add(-4 * time.Minute) })).Validate(claims))

	assert.Contains(t, ask("/api/certificate", strings.Repeat("n", 256)).Fails(t, 422, "validation_failed").Errors, "nonce")
	assert.Contains(t, ask("/api/validate", "n-1").Fails(t, 422, "validation_failed").Errors, "nonce", "an unsigned answer proves nothing")
}
