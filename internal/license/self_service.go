package license

import (
	"context"

	"keyward/internal/fault"
	"keyward/internal/field/cursor"
)

// ErrNoSelfService does not say whether the key exists, because anyone may ask.
var ErrNoSelfService = fault.Invalid("key", "is not the key of a license that can be managed here; check it, or ask the vendor")

// SelfService is the use cases of a customer whose plan lets them manage their license.
type SelfService struct {
	KeyMatch
	credential Credential
	licensees  LicenseeService
}

// SelfService admits the holder of a key, whatever the license's status. The key may stand in a sentence.
// Each reading of the text is a validation, so each wrong one counts as a guess.
func (s LicenseeService) SelfService(ctx context.Context, c Credential) (SelfService, error) {
	keys := pasted(c.Key).keys()
	if len(keys) == 0 {
		return SelfService{}, fault.Invalid("key", "is required")
	}
	for _, key := range keys {
		a, err := s.Validate(ctx, Question{Credential: Credential{ConsumerID: c.ConsumerID, Key: key}})
		if err != nil {
			return SelfService{}, err
		}
		if a.Terms != nil && a.Terms.Follows().SelfService {
			return SelfService{KeyMatch: a.KeyMatch, credential: a.Question.Credential, licensees: s}, nil
		}
	}
	return SelfService{}, ErrNoSelfService
}

// Seats returns a page of the seats in use.
func (s SelfService) Seats(ctx context.Context, after cursor.Cursor, limit int) (cursor.Page[Activation], error) {
	return s.licensees.Registry.Seats(ctx, s.credential, s.License, after, limit)
}

// Outstanding returns the certificates that may outlive the seats that the customer has freed.
func (s SelfService) Outstanding(ctx context.Context) (Outstanding, error) {
	return s.licensees.Registry.Outstanding(ctx, s.credential, s.License)
}

// Free gives up a seat, if it is held.
func (s SelfService) Free(ctx context.Context, activationID string) error {
	return s.licensees.Registry.Free(ctx, s.credential, activationID)
}

// Check validates the license for a machine, and takes no seat.
func (s SelfService) Check(ctx context.Context, seat Seat) (Answer, error) {
	return s.licensees.Validate(ctx, Question{Credential: s.credential, Domain: seat.Domain, Fingerprint: seat.Fingerprint})
}

// Admit validates the license for an offline machine, and takes a seat for the machine if it needs one.
func (s SelfService) Admit(ctx context.Context, seat Seat) (Answer, error) {
	a, err := s.Check(ctx, seat)
	if err != nil || a.Verdict != VerdictNotActivated {
		return a, err
	}
	// Unlike Activate, NameSeat names the field that this plan needs if it is missing.
	if _, err := a.Terms.Follows().NameSeat(seat); err != nil {
		return a, err
	}
	if _, _, err := s.licensees.Activate(ctx, s.credential, seat, ""); err != nil {
		return a, err
	}
	return s.Check(ctx, seat)
}
