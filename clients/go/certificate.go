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
	// Stale is set if a standby signed the certificate, which then lasts an hour at most.
	Stale bool `json:"stale"`
}

// refusalClaims are the claims of a signed refusal.
type refusalClaims struct {
	jwt.Claims `json:"-"`
	Issuer     string `json:"iss"`
	Consumer   string `json:"consumer"`
	KeySHA256  string `json:"key_sha256"`
	Nonce      string `json:"nonce"`
	Verdict    Reason `json:"verdict"`
	Floating   bool   `json:"floating"`
}

// maxKnownKeys is how many key ids the server accepts in a request.
const maxKnownKeys = 16

var parser = jwt.NewParser(jwt.WithValidMethods([]string{"EdDSA"}), jwt.WithoutClaimsValidation())

type publicKey struct {
	id  string
	key ed25519.PublicKey
}

// parseKeys keeps the order of the key set, which lists the newest key first.
func parseKeys(jwks []byte) ([]publicKey, error) {
	var set struct {
		Keys []struct{ Kid, Crv, X string }
	}
	if err := json.Unmarshal(jwks, &set); err != nil {
		return nil, fmt.Errorf("keyward: PublicKeys: %w", err)
	}
	var keys []publicKey
	for _, key := range set.Keys {
		if x, err := base64.RawURLEncoding.DecodeString(key.X); err == nil && key.Crv == "Ed25519" {
			keys = append(keys, publicKey{id: key.Kid, key: x})
		}
	}
	if len(keys) == 0 {
		return nil, errors.New("keyward: PublicKeys has no Ed25519 key")
	}
	return keys, nil
}

// knownKeys returns the ids of the newest built-in keys, so that the server signs with one of them.
func (c *Client) knownKeys() []string {
	var ids []string
	for _, key := range c.keys[:min(len(c.keys), maxKnownKeys)] {
		ids = append(ids, key.id)
	}
	return ids
}

// parseSigned checks a token's signature, and decodes its claims.
func (c *Client) parseSigned(token string, into jwt.Claims) error {
	reason := CertificateInvalid
	_, err := parser.ParseWithClaims(token, into, func(t *jwt.Token) (any, error) {
		for _, public := range c.keys {
			if t.Header["kid"] == public.id {
				return public.key, nil
			}
		}
		reason = UnknownSigner
		return nil, fmt.Errorf("no public key has the id %v", t.Header["kid"])
	})
	if err != nil {
		return &reasonError{reason: reason, cause: err}
	}
	return nil
}

// verify checks a certificate's signature, and that it was issued for this key and installation.
// The caller checks its expiry or its nonce.
func (c *Client) verify(token, key string) (claims, error) {
	var signed claims
	if err := c.parseSigned(token, &signed); err != nil {
		return claims{}, err
	}
	if reason := signed.checkInstallation(c.options, key); reason != Valid {
		return claims{}, &reasonError{reason: reason}
	}
	return signed, nil
}

// verifyRefusal returns a refusal if the server signed one for request r. A proxy can send any
// verdict, or repeat an old one, so every other verdict counts as no answer.
func (c *Client) verifyRefusal(unverified *reasonError, r request) error {
	var signed refusalClaims
	err := c.parseSigned(unverified.refusalToken, &signed)
	if reasonOf(err) == UnknownSigner {
		return err
	}
	answersRequest := signed.Consumer == c.options.Consumer && signed.KeySHA256 == sha256Hex(r.Key) && signed.Nonce == r.Nonce
	if err != nil || signed.Issuer != "keyward-refusal" || !answersRequest {
		return &reasonError{reason: Unreachable, cause: fmt.Errorf("the refusal is not signed for this request and consumer: %w", unverified.cause)}
	}
	return &reasonError{reason: signed.Verdict, refusal: true, floating: signed.Floating, cause: unverified.cause}
}

// supersedes reports whether a saved certificate should be kept in place of another of the same
// license. The newer certificate wins, except that a standby's must also last longer.
func (c claims) supersedes(other claims) bool {
	if c.Stale || other.Stale {
		return c.Expiry > other.Expiry
	}
	return c.IssuedAt > other.IssuedAt
}

// licenseAt returns the license as it is at a time when the certificate is valid. The grace period
// may have begun since the certificate was signed.
func (c claims) licenseAt(now int64) License {
	license := c.License
	if !license.ExpiresAt.IsZero() && now > license.ExpiresAt.Unix() {
		license.InGrace = true
	}
	return license
}

// checkInstallation returns Valid if the claims match the key and the options, and otherwise the
// first mismatch.
func (c claims) checkInstallation(o Options, key string) Reason {
	host := hostOf(o.Domain)
	covers := func(domain string) bool { return strings.HasSuffix("."+host, "."+domain) }
	switch {
	case c.Issuer != "keyward":
		return CertificateInvalid
	case c.Audience != o.Consumer, o.Product != AnyProduct && !strings.EqualFold(o.Product, c.Product):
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
