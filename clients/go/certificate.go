package keyward

import (
	"crypto/ed25519"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/golang-jwt/jwt/v5"
)

type claims struct {
	// The parser requires the methods of jwt.Claims, but calls them only to validate times. The
	// client does that itself, so this field stays nil.
	jwt.Claims `json:"-"`
	License
	Issuer      string   `json:"iss"`
	Audience    string   `json:"aud"`
	IssuedAt    int64    `json:"iat"`
	Expiry      int64    `json:"exp"`
	Nonce       string   `json:"nonce"`
	KeySHA256   string   `json:"key_sha256"`
	Fingerprint string   `json:"fingerprint"`
	Domains     []string `json:"domains"`
	Site        string   `json:"site"`
	SeatLease   int64    `json:"seat_lease"`
}

var parser = jwt.NewParser(jwt.WithValidMethods([]string{"EdDSA"}), jwt.WithoutClaimsValidation())

func parseKeys(jwks []byte) (map[string]ed25519.PublicKey, error) {
	var set struct {
		Keys []struct{ Kid, Crv, X string }
	}
	if err := json.Unmarshal(jwks, &set); err != nil {
		return nil, fmt.Errorf("keyward: PublicKeys: %w", err)
	}
	keys := map[string]ed25519.PublicKey{}
	for _, key := range set.Keys {
		if x, err := base64.RawURLEncoding.DecodeString(key.X); err == nil && key.Crv == "Ed25519" {
			keys[key.Kid] = x
		}
	}
	if len(keys) == 0 {
		return nil, errors.New("keyward: PublicKeys has no Ed25519 key")
	}
	return keys, nil
}

// verify checks a certificate's signature, and that it was issued for this key and installation.
// The caller checks its expiry or its nonce.
func (c *Client) verify(token, key string) (claims, error) {
	var signed claims
	reason := CertificateInvalid
	_, err := parser.ParseWithClaims(token, &signed, func(t *jwt.Token) (any, error) {
		public, ok := c.keys[fmt.Sprint(t.Header["kid"])]
		if !ok {
			reason = UnknownSigner
			return nil, fmt.Errorf("no public key has the id %v", t.Header["kid"])
		}
		return public, nil
	})
	if err == nil {
		reason = signed.checkInstallation(c.options, key)
	}
	if reason != Valid {
		return claims{}, &reasonError{reason: reason, cause: err}
	}
	return signed, nil
}

// checkInstallation returns Valid if the claims match the key and the options, and otherwise the
// first mismatch.
func (c claims) checkInstallation(o Options, key string) Reason {
	host := hostOf(o.Domain)
	covers := func(domain string) bool { return strings.HasSuffix("."+host, "."+domain) }
	switch {
	case c.Issuer != "keyward":
		return CertificateInvalid
	case c.Audience != o.Consumer, o.Product != "" && !strings.EqualFold(o.Product, c.Product):
		return ProductMismatch
	case !keyHasHash(key, c.KeySHA256):
		return KeyMismatch
	case !c.UpdatesUntil.IsZero() && o.ReleasedAt.After(c.UpdatesUntil):
		return VersionNotCovered
	case len(c.Domains) > 0 && !slices.ContainsFunc(c.Domains, covers), c.Site != "" && c.Site != strings.TrimPrefix(host, "www."):
		return DomainMismatch
	case c.Fingerprint != "" && foldFingerprint(c.Fingerprint) != foldFingerprint(o.Fingerprint):
		return FingerprintMismatch
	}
	return Valid
}
