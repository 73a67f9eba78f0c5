package main

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/golang-jwt/jwt/v5"
)

type claims struct {
	jwt.RegisteredClaims
	KeySHA256    string          `json:"key_sha256"`
	Domains      []string        `json:"domains"`
	Entitlements json.RawMessage `json:"entitlements"`
	Fingerprint  string          `json:"fingerprint"`
}

// checkOffline returns the claims of a certificate that is good for this installation.
func checkOffline(certificate string, jwks []byte, in installation) (claims, error) {
	var keys keySet
	if err := json.Unmarshal(jwks, &keys); err != nil {
		return claims{}, err
	}
	// All consumers share the signing key: only the audience says whose license this is.
	var c claims
	_, err := jwt.ParseWithClaims(certificate, &c, keys.find, jwt.WithValidMethods([]string{"EdDSA"}),
		jwt.WithIssuer("keyward"), jwt.WithAudience(in.Consumer), jwt.WithExpirationRequired())

	sum := sha256.Sum256([]byte(strings.TrimSpace(in.Key)))
	host := strings.TrimSuffix(strings.ToLower(in.Domain), ".")
	covers := func(licensed string) bool { return host == licensed || strings.HasSuffix(host, "."+licensed) }
	switch {
	case err != nil:
		return claims{}, err
	case c.KeySHA256 != hex.EncodeToString(sum[:]):
		return claims{}, errors.New("the certificate is for another key")
	case len(c.Domains) > 0 && !slices.ContainsFunc(c.Domains, covers):
		return claims{}, errors.New("the certificate is for another domain")
	case c.Fingerprint != strings.TrimSpace(in.Fingerprint):
		return claims{}, errors.New("the certificate is for another fingerprint")
	}
	return c, nil
}

// keySet is the document at /.well-known/jwks.json.
type keySet struct {
	Keys []struct {
		ID string `json:"kid"`
		X  string `json:"x"`
	} `json:"keys"`
}

func (s keySet) find(token *jwt.Token) (any, error) {
	for _, key := range s.Keys {
		if key.ID == token.Header["kid"] {
			public, err := base64.RawURLEncoding.DecodeString(key.X)
			return ed25519.PublicKey(public), err
		}
	}
	return nil, errors.New("the signing key is unknown")
}
