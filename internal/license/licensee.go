package license

import (
	"context"

	"keyward/internal/fault"
	"keyward/internal/field"
)

// Credential is how shipped software names its license. The consumer is part of
// it, so that one vendor's key is never good for another's product.
type Credential struct{ ConsumerID, Key string }

// check trims what pasting leaves around a key.
func (c Credential) check(faults fault.Fields) Credential {
	c = Credential{ConsumerID: field.Trim(c.ConsumerID), Key: field.Trim(c.Key)}
	faults.AddIf(c.ConsumerID == "", "consumer", "is required")
	faults.AddIf(c.Key == "", "key", "is required")
	if !couldBeKey(c.Key) || !field.Visible(c.ConsumerID) {
		return Credential{} // which names no license
	}
	return c
}

// Registry is every license that Keyward is the Authority for, by Credential.
// Changing the seats of an unknown key fails with VerdictNotFound.
type Registry interface {
	// Find takes one query. The result has no name, reference or metadata.
	Find(ctx context.Context, c Credential, fingerprint string) (KeyMatch, error)
	// Activate takes a seat if admit allows it. The license cannot change in between.
	Activate(ctx context.Context, c Credential, seat Seat, admit func(KeyMatch) error) (Activation, error)
	// Deactivate frees a fingerprint's seat, if it has one.
	Deactivate(ctx context.Context, c Credential, fingerprint string) error
}

// LicenseeService is the use cases of shipped software, which has a key and no token.
type LicenseeService struct{ Registry Registry }

// Question asks whether a license is good for an installation.
type Question struct {
	Credential
	Domain       string
	Fingerprint  string
	Entitlements []string
}

// Answer is the verdict on a Question.
type Answer struct {
	// Question is as it was judged: trimmed and normalised.
	Question Question
	Verdict  Verdict
	// License is zero if none was found.
	License License
}

// Validate judges a license as it is now.
func (s LicenseeService) Validate(ctx context.Context, q Question) (Answer, error) {
	faults := fault.Fields{}
	q.Credential = q.check(faults)
	q.Domain = optional(Host, "domain", q.Domain, faults)
	q.Fingerprint = optional(field.Name, "fingerprint", q.Fingerprint, faults)
	for i, name := range q.Entitlements {
		q.Entitlements[i] = field.Trim(name)
	}
	if err := faults.Err(); err != nil {
		return Answer{}, err
	}
	m, err := s.Registry.Find(ctx, q.Credential, q.Fingerprint)
	return Answer{Question: q, Verdict: m.judge(q.Domain, q.Entitlements), License: m.License}, err
}

// Activate takes a seat on a license in good standing. A fingerprint that has
// one keeps it, and takes no other.
func (s LicenseeService) Activate(ctx context.Context, c Credential, seat Seat) (Activation, error) {
	faults := fault.Fields{}
	c, seat = c.check(faults), seat.check(faults)
	if err := faults.Err(); err != nil {
		return Activation{}, err
	}
	return s.Registry.Activate(ctx, c, seat, func(m KeyMatch) error {
		m.Activated = true
		return m.judge(seat.Domain, nil).Err()
	})
}

// Deactivate frees a fingerprint's seat, if it has one, whatever the license's status.
func (s LicenseeService) Deactivate(ctx context.Context, c Credential, seat Seat) error {
	faults := fault.Fields{}
	c, seat = c.check(faults), seat.check(faults)
	if err := faults.Err(); err != nil {
		return err
	}
	return s.Registry.Deactivate(ctx, c, seat.Fingerprint)
}
