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
	// Some JWT libraries refuse a token that was issued in the future. Moving iat back by this much lets a
	// machine with a slow clock accept a new certificate.
	backdate = 5 * time.Minute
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
	// Site is the one host, with or without www., that the certificate holds for.
	Site         string     `json:"site,omitzero"`
	Plan         string     `json:"plan,omitzero"`
	Product      string     `json:"product,omitzero"`
	ExpiresAt    *time.Time `json:"expires_at,omitzero"`
	UpdatesUntil *time.Time `json:"updates_until,omitzero"`
	Nonce        string     `json:"nonce,omitzero"`
	// SeatLease is in seconds.
	SeatLease int64 `json:"seat_lease,omitzero"`
}

// Issue certifies an answer, if its verdict is valid.
func (s *Signer) Issue(ctx context.Context, a license.Answer) (Certificate, error) {
	if err := a.Err(); err != nil {
		return Certificate{}, err
	}
	key, until, err := s.keyUntil(ctx, a.At, a.GoodUntil())
	if err != nil {
		return Certificate{}, err
	}
	c := newClaims(a, until)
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

func newClaims(a license.Answer, until time.Time) claims {
	t := a.Terms
	plan := t.Follows()
	keyHash := sha256.Sum256([]byte(a.Key))
	c := claims{
		Issuer:       issuer,
		Audience:     a.Question.ConsumerID,
		Subject:      a.ID,
		IssuedAt:     a.At.Add(-backdate).Unix(),
		Expiry:       until.Unix(),
		KeySHA256:    hex.EncodeToString(keyHash[:]),
		Domains:      a.Domains,
		Entitlements: t.Effective().Entitlements,
		Site:         a.Site(),
		Plan:         plan.Code,
		Product:      plan.Product,
		ExpiresAt:    t.ExpiresAt,
		UpdatesUntil: t.UpdatesUntil,
		Nonce:        a.Question.Nonce,
		SeatLease:    int64(plan.SeatLease.Length() / time.Second),
	}
	if c.Site != "" {
		c.Domains = []string{c.Site}
	}
	if a.Question.Fingerprint != "" {
		c.Fingerprint = &a.Question.Fingerprint
	}
	return c
}
