// Package certificate signs offline proof that a license was valid: a standard
// JWT, which any language can verify with a stock library.
package certificate

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"time"

	"keyward/internal/license"
	"keyward/internal/platform/postgres"
)

const (
	issuer = "keyward"
	// Some JWT libraries refuse a token that was issued in the future. Moving iat back by this much lets a
	// machine with a slow clock accept a new certificate.
	backdate = 5 * time.Minute
	// The standby may not know of a suspension, so its certificates are short.
	staleLife = time.Hour
)

// Certificate is a signed JWT.
type Certificate struct {
	JWT       string
	ExpiresAt time.Time
	// Stale is set if the standby was read, and the certificate therefore lasts an hour at most.
	Stale bool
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
	SeatLease  int64                      `json:"seat_lease,omitzero"`
	GraceUntil *time.Time                 `json:"grace_until,omitzero"`
	InGrace    bool                       `json:"in_grace,omitzero"`
	Meters     map[string]license.Reading `json:"meters,omitempty"`
	Stale      bool                       `json:"stale,omitzero"`
}

// Issue certifies an answer, if its verdict is valid, with a key that the build knows.
func (s *Signer) Issue(ctx context.Context, a license.Answer, known KnownKeys) (Certificate, error) {
	if err := a.Err(); err != nil {
		return Certificate{}, err
	}
	key, err := s.keyFor(ctx, a.Question.ConsumerID, known)
	if err != nil {
		return Certificate{}, err
	}
	c := newClaims(a)
	if postgres.ReadStandby(ctx) {
		c.Stale = true
		c.Expiry = min(c.Expiry, a.At.Add(staleLife).Unix())
	}
	signed, err := sign(key, c)
	return Certificate{JWT: signed, ExpiresAt: time.Unix(c.Expiry, 0).UTC(), Stale: c.Stale}, err
}

// IssueForAnyBuild is Issue for a download, where no build can name its keys. A build has every key that was
// published when it was made, so a build that knows any key that can still sign knows the oldest such key.
func (s *Signer) IssueForAnyBuild(ctx context.Context, a license.Answer) (Certificate, error) {
	keys, err := s.Keys(ctx, a.Question.ConsumerID)
	if err != nil {
		return Certificate{}, err
	}
	for _, k := range slices.Backward(keys) {
		if k.State == Retired && k.ListedUntil == nil {
			return s.Issue(ctx, a, KnownKeys{k.ID})
		}
	}
	return s.Issue(ctx, a, nil)
}

func hashKey(licenseKey string) string {
	sum := sha256.Sum256([]byte(licenseKey))
	return hex.EncodeToString(sum[:])
}

func newClaims(a license.Answer) claims {
	t := a.Terms
	plan := t.Follows()
	c := claims{
		Issuer:       issuer,
		Audience:     a.Question.ConsumerID,
		Subject:      a.ID,
		IssuedAt:     a.At.Add(-backdate).Unix(),
		Expiry:       a.GoodUntil().Unix(),
		KeySHA256:    hashKey(a.Key),
		Domains:      a.Domains,
		Entitlements: t.Effective().Entitlements,
		Site:         a.Site(),
		Plan:         plan.Code,
		Product:      plan.Product,
		ExpiresAt:    t.ExpiresAt,
		UpdatesUntil: t.UpdatesUntil,
		Nonce:        a.Question.Nonce,
		SeatLease:    int64(plan.SeatLease.Length() / time.Second),
		GraceUntil:   t.GraceUntil(),
		InGrace:      t.InGrace,
		Meters:       a.Readings(),
	}
	if c.Site != "" {
		c.Domains = []string{c.Site}
	}
	if a.Question.Fingerprint != "" {
		c.Fingerprint = &a.Question.Fingerprint
	}
	return c
}
