package apptest

import (
	"crypto/ed25519"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/require"
)

// Certificate is an offline certificate as the API shows it.
type Certificate struct {
	Certificate string
	ExpiresAt   time.Time `json:"expires_at"`
}

// PublicKeys returns a consumer's published signing keys by their ids.
func PublicKeys(t testing.TB, c *Cluster, consumerID string) map[string]ed25519.PublicKey {
	t.Helper()
	var set struct{ Keys []struct{ Kid, X string } }
	require.NoError(t, json.Unmarshal(c.Client("").Get("/.well-known/jwks.json?consumer="+consumerID).Is(t, 200).Body, &set))
	keys := map[string]ed25519.PublicKey{}
	for _, key := range set.Keys {
		x, err := base64.RawURLEncoding.DecodeString(key.X)
		require.NoError(t, err)
		keys[key.Kid] = x
	}
	return keys
}

// VerifyCertificate returns the claims of a valid certificate. It uses golang-jwt,
// which shares no code with the signer.
func VerifyCertificate(token, audience string, keys map[string]ed25519.PublicKey) (jwt.MapClaims, error) {
	claims := jwt.MapClaims{}
	_, err := jwt.ParseWithClaims(token, claims, func(token *jwt.Token) (any, error) { return keys[fmt.Sprint(token.Header["kid"])], nil },
		jwt.WithValidMethods([]string{"EdDSA"}), jwt.WithIssuer("keyward"), jwt.WithAudience(audience), jwt.WithExpirationRequired())
	return claims, err
}
