package license

import (
	"context"
	"slices"
	"strings"
	"time"

	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/field/cursor"
)

// Credential is how shipped software names its license. The consumer is part of
// it, so that one vendor's key is never good for another's product.
type Credential struct{ ConsumerID, Key string }

// check removes the spaces and line breaks that copying and pasting add.
func (c Credential) check(faults fault.Fields) Credential {
	c = Credential{ConsumerID: ConsumerID(c.ConsumerID), Key: field.Unwrap(c.Key)}
	faults.AddIf(c.ConsumerID == "", "consumer", "is required")
	faults.AddIf(c.Key == "", "key", "is required")
	if !couldBeKey(StoredKey(c.Key)) || !field.Visible(c.ConsumerID) {
		return Credential{} // The empty credential matches no license.
	}
	return c
}

// ConsumerID normalises a consumer id that shipped software sent.
func ConsumerID(sent string) string { return strings.ToLower(field.Unwrap(sent)) }

// LookUp asks about a key, and about one of its license's seats.
type LookUp struct {
	Credential
	Seat Seat
	// WithCounts also asks for the meters' counts, which cost a third of a look-up.
	WithCounts bool
}

// Registry finds the licenses of the built-in provider by Credential, across all consumers. Changing the
// seats of an unknown key fails with VerdictNotFound.
type Registry interface {
	// Find takes one query. The result has no name, email, reference or metadata.
	Find(ctx context.Context, q LookUp) (KeyMatch, error)
	// Activate takes a seat if admit allows it. The license cannot change in between.
	Activate(ctx context.Context, c Credential, seat Seat, admit func(License) error) (Activation, error)
	// Deactivate frees a seat, if it is held.
	Deactivate(ctx context.Context, c Credential, seat Seat) error
	// Touch extends a seat's lease without locking its license. It fails with VerdictNotActivated if the seat
	// is not held.
	Touch(ctx context.Context, c Credential, m KeyMatch, fingerprint string) (Activation, error)
	// Seats returns the seats in use of a license that Find returned, newest first.
	Seats(ctx context.Context, c Credential, l License, after cursor.Cursor, limit int) (cursor.Page[Activation], error)
	// Outstanding counts the outstanding certificates of a license that Find returned.
	Outstanding(ctx context.Context, c Credential, l License) (Outstanding, error)
	// Free is Deactivate by the id of the activation.
	Free(ctx context.Context, c Credential, id string) error
	// Vendor takes one query. See LicenseeService.Vendor.
	Vendor(ctx context.Context, consumerID string) (name string, err error)
	// StartTrial returns the key of an installation's trial. It issues the trial if the installation has not
	// had one.
	StartTrial(ctx context.Context, t Trial) (key string, started bool, err error)
}

// LicenseeService is the use cases of shipped software, which has a key and no token.
type LicenseeService struct{ Registry Registry }

// Question asks whether a license is good for an installation.
type Question struct {
	Credential
	Domain      string
	Fingerprint string
	// These three are checked only if they are given.
	Product      string
	ReleasedAt   *time.Time
	Entitlements []string
	// Nonce is signed into a certificate, so that an old certificate cannot be replayed as the answer.
	Nonce string
}

// seat returns the seat that the question is about.
func (q Question) seat() Seat { return Seat{Fingerprint: q.Fingerprint, Domain: q.Domain} }

// Answer is the verdict on a Question.
type Answer struct {
	// Question is the question after it was trimmed and normalised.
	Question Question
	Verdict  Verdict
	KeyMatch
}

// Err returns the verdict's error, or nil if the verdict is valid. For an installation without a seat, the
// error also says whether seats float, because the software cannot know that its license has joined such a
// plan.
func (a Answer) Err() error {
	if a.Verdict != VerdictNotActivated {
		return a.Verdict.Err()
	}
	err := a.Verdict.refusal()
	err.Floating = a.Terms.Follows().SeatLease != ""
	return err
}

// Site returns the one site that a valid answer holds for, or "" if it holds for all of the license's domains.
func (a Answer) Site() string {
	plan := a.Terms.Follows()
	if plan.SeatBy == ByDomain || plan.isFreeHost(a.Question.Domain) || (slices.Contains(a.Domains, a.Question.Domain) && isHostingName(a.Question.Domain)) {
		return Site(a.Question.Domain)
	}
	return ""
}

// GoodUntil returns how long a valid answer may be relied on without asking again.
func (a Answer) GoodUntil() time.Time {
	seen := a.At
	if a.seated() {
		seen = *a.SeenAt
	}
	until := a.Terms.certificateEnd(a.At, seen)
	if short := a.At.Add(shortCertificateLife); a.ShortCertificates && short.Before(until) {
		return short
	}
	return until
}

// Validate returns the verdict on a license as it is now.
func (s LicenseeService) Validate(ctx context.Context, q Question) (Answer, error) {
	faults := fault.Fields{}
	q.Credential = q.check(faults)
	q.Domain = optional(Host, "domain", q.Domain, faults)
	q.Fingerprint = optional(Fingerprint, "fingerprint", q.Fingerprint, faults)
	refuseBlank("product", q.Product, faults)
	q.Product = field.Trim(q.Product)
	faults.AddIf(len(q.Nonce) > field.MaxName || !field.Visible(q.Nonce), "nonce", "must be at most 255 visible ASCII characters")
	for i, name := range q.Entitlements {
		q.Entitlements[i] = field.Trim(name)
	}
	if err := faults.Err(); err != nil {
		return Answer{}, err
	}
	seat := q.seat()
	m, err := s.find(ctx, LookUp{Credential: q.Credential, Seat: seat, WithCounts: true})
	if err == nil && m.startsOn(q) {
		_, m, err = s.Activate(ctx, q.Credential, seat, q.Product)
	}
	return Answer{Question: q, Verdict: m.verdict(q), KeyMatch: m}, err
}

// startsOn reports whether a question starts the license's term. An import can bring seats for a term that
// has not started. Those installations will not activate again, so their first validation counts instead.
func (m KeyMatch) startsOn(q Question) bool {
	if m.Terms == nil || m.Terms.Unstarted == nil || !m.seated() {
		return false
	}
	m.License = m.Start(m.At)
	return m.verdict(q) == VerdictValid
}

// Activate takes a seat on a license in good standing, and returns it with the
// license as it then is. An installation that has a seat keeps it, and takes no other.
func (s LicenseeService) Activate(ctx context.Context, c Credential, seat Seat, product string) (Activation, KeyMatch, error) {
	faults := fault.Fields{}
	c = c.check(faults)
	seat = seat.check(faults)
	refuseBlank("product", product, faults)
	if err := faults.Err(); err != nil {
		return Activation{}, KeyMatch{}, err
	}
	if err := s.limitActivation(ctx, c, seat); err != nil {
		return Activation{}, KeyMatch{}, err
	}
	a, err := s.Registry.Activate(ctx, c, seat, func(l License) error {
		// The installation is about to get its seat and to start the term, so neither may count against it.
		seated := KeyMatch{License: l.Start(time.Now()), SeenAt: &time.Time{}}
		return seated.verdict(Question{Domain: seat.Domain, Product: field.Trim(product)}).Err()
	})
	if err != nil {
		return a, KeyMatch{}, err
	}
	m, err := s.Registry.Find(ctx, LookUp{Credential: c, Seat: seat, WithCounts: true})
	if err == nil && m.Terms == nil {
		err = VerdictNotFound.Err()
	}
	return a, m, err
}

// Deactivate frees an installation's seat, if it has one, whatever the license's status.
func (s LicenseeService) Deactivate(ctx context.Context, c Credential, seat Seat) error {
	faults := fault.Fields{}
	c = c.check(faults)
	seat = seat.check(faults)
	if err := faults.Err(); err != nil {
		return err
	}
	if _, err := s.find(ctx, LookUp{Credential: c, Seat: seat}); err != nil {
		return err
	}
	return s.Registry.Deactivate(ctx, c, seat)
}

// Heartbeat keeps a seat on a license in good standing from lapsing.
func (s LicenseeService) Heartbeat(ctx context.Context, c Credential, seat Seat) (Activation, error) {
	faults := fault.Fields{}
	c = c.check(faults)
	seat = seat.check(faults)
	if err := faults.Err(); err != nil {
		return Activation{}, err
	}
	m, err := s.find(ctx, LookUp{Credential: c, Seat: seat})
	if err != nil {
		return Activation{}, err
	}
	m.SeenAt = &m.At // Assume here that the seat is held. Touch finds out whether it is.
	if seat.Domain == "" {
		m.Domains = nil // A heartbeat need not repeat the domain, which was checked when the seat was taken.
	}
	if err := m.verdict(Question{Domain: seat.Domain}).Err(); err != nil {
		return Activation{}, err
	}
	return s.touch(ctx, c, m, seat)
}

// touch renews an installation's seat. A free host needs none, so a seat that it still has is left to lapse.
func (s LicenseeService) touch(ctx context.Context, c Credential, m KeyMatch, seat Seat) (Activation, error) {
	if m.Terms.Follows().isFreeHost(seat.Domain) {
		return Activation{LicenseID: m.ID, Seat: Seat{Domain: seat.Domain, CreatedAt: m.At}}, nil
	}
	name, err := m.Terms.Follows().HeldAs(seat)
	if err != nil {
		return Activation{}, err
	}
	return s.Registry.Touch(ctx, c, m, name)
}

// KeepSeat is the heartbeat of an installation that has just been validated, and needs no second look-up. It
// returns the answer as it then holds. If it fails, the answer is unchanged and still true.
func (s LicenseeService) KeepSeat(ctx context.Context, a Answer) (Answer, error) {
	if a.Verdict != VerdictValid || !a.seated() {
		return a, nil
	}
	q := a.Question
	seat, err := s.touch(ctx, q.Credential, a.KeyMatch, q.seat())
	switch {
	case fault.Is(err, fault.LicenseInvalid): // The seat was freed, or has lapsed, since the validation.
		a.SeenAt = nil
		a.Verdict = a.verdict(q)
		return a, nil
	case seat.LastSeenAt != nil:
		a.SeenAt = seat.LastSeenAt
	}
	return a, err
}
