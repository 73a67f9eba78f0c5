// Package certificate signs offline proof that a license was valid: a standard
// JWT, which any language can verify with a stock library.
package certificate

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-json-experiment/json"

	"keyward/internal/license"
)

const (
	issuer = "keyward"
	// life bounds how long a suspension can go unnoticed by software that is offline.
	life = 30 * 24 * time.Hour
)

// Certificate is a signed JWT.
type Certificate struct {
	JWT       string
	ExpiresAt time.Time
}

type claims struct {
	Issuer       string               `json:"iss"`
	Audience     string               `json:"aud"`
	Subject      string               `json:"sub"`
	IssuedAt     int64                `json:"iat"`
	Expiry       int64                `json:"exp"`
	KeySHA256    string               `json:"key_sha256"`
	Domains      []string             `json:"domains"`
	Entitlements license.Entitlements `json:"entitlements"`
	Fingerprint  *string              `json:"fingerprint"`
}

// Issue certifies an answer, if its verdict is valid.
func (s *Signer) Issue(ctx context.Context, a license.Answer) (Certificate, error) {
	if err := a.Verdict.Err(); err != nil {
		return Certificate{}, err
	}
	key, err := s.current(ctx)
	if err != nil {
		return Certificate{}, err
	}
	c := newClaims(a, time.Now())
	payload, err := json.Marshal(c, json.Deterministic(true))
	if err != nil {
		return Certificate{}, err
	}
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.EdDSA, Key: key}, new(jose.SignerOptions).WithType("JWT"))
	if err != nil {
		return Certificate{}, err
	}
	signed, err := signer.Sign(payload)
	if err != nil {
		return Certificate{}, err
	}
	compact, err := signed.CompactSerialize()
	return Certificate{JWT: compact, ExpiresAt: time.Unix(c.Expiry, 0).UTC()}, err
}

func newClaims(a license.Answer, now time.Time) claims {
	l, sum := a.License, sha256.Sum256([]byte(a.License.Key))
	c := claims{
		Issuer: issuer, Audience: a.Question.ConsumerID, Subject: l.ID, IssuedAt: now.Unix(), Expiry: now.Add(life).Unix(),
		KeySHA256: hex.EncodeToString(sum[:]), Domains: l.Domains, Entitlements: l.Terms.Entitlements,
	}
	if l.Terms.ExpiresAt != nil {
		c.Expiry = min(c.Expiry, l.Terms.ExpiresAt.Unix())
	}
	if a.Question.Fingerprint != "" {
		c.Fingerprint = &a.Question.Fingerprint
	}
	return c
}
