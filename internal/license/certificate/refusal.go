package certificate

import (
	"context"
	"errors"

	"keyward/internal/consumer"
	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/license"
	"keyward/internal/platform/postgres"
)

const refusalIssuer = "keyward-refusal"

var errUnsureRefusal = fault.New(fault.ServiceUnavailable,
	"the database cannot be reached, and its standby may not know the license's latest state; keep the saved certificate, and try again")

// refusalClaims has another issuer, no audience and an expiry in 1970, so that no verifier can take a
// refusal for a certificate.
type refusalClaims struct {
	Issuer    string `json:"iss"`
	Consumer  string `json:"consumer"`
	KeySHA256 string `json:"key_sha256"`
	Nonce     string `json:"nonce"`
	Verdict   string `json:"verdict"`
	Floating  bool   `json:"floating,omitzero"`
	Expiry    int64  `json:"exp"`
}

// Refuse returns the error for a request for a certificate whose answer is not valid. Software erases its
// certificate when it is refused, so a refusal must be sure: it is signed over the request's nonce, and it
// never comes from the standby.
//
// The credential is passed as it was sent, because an answer has none if the key is malformed.
func (s *Signer) Refuse(ctx context.Context, sent license.Credential, a license.Answer, known KnownKeys) error {
	if postgres.ReadStandby(ctx) {
		return errUnsureRefusal
	}
	refusal := fault.From(a.Err())
	if a.Question.Nonce == "" {
		return refusal
	}
	consumerID := license.ConsumerID(sent.ConsumerID)
	key, err := s.keyFor(ctx, consumerID, known)
	if errors.Is(err, consumer.ErrNotFound) {
		return refusal
	}
	if err != nil {
		return err
	}
	refusal.Refusal, err = sign(key, refusalClaims{
		Issuer:    refusalIssuer,
		Consumer:  consumerID,
		KeySHA256: hashKey(field.Unwrap(sent.Key)),
		Nonce:     a.Question.Nonce,
		Verdict:   refusal.Verdict,
		Floating:  refusal.Floating,
		Expiry:    1,
	})
	if err != nil {
		return err
	}
	return refusal
}
