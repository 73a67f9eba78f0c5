package license

import (
	"context"
	"errors"
	"regexp"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/field/cursor"
	"keyward/internal/idempotency"
)

// Seat is one installation of the product. The JSON names are a stored format.
type Seat struct {
	// Fingerprint names the seat. Where seats go by domain, it is the Site.
	Fingerprint string `json:"fingerprint"`
	Domain      string `json:"domain"`
	Label       string `json:"label"`
	// CreatedAt may be zero in a request, and then means now.
	CreatedAt time.Time `json:"created_at"`
}

var errNoFingerprint = fault.Invalid("fingerprint", "must not be empty")

// check accepts a seat that has a domain and no fingerprint. NameSeat decides later, by the license's
// plan, whether that is enough.
func (s Seat) check(faults fault.Fields) Seat {
	faults.AddIf(field.Trim(s.Fingerprint) == "" && field.Trim(s.Domain) == "", "fingerprint", "must not be empty")
	s.Fingerprint = optional(Fingerprint, "fingerprint", s.Fingerprint, faults)
	s.Domain = optional(Host, "domain", s.Domain, faults)
	s.Label = optional(field.Name, "label", s.Label, faults)
	return s
}

const maxFingerprint = 4096

// Fingerprint trims a fingerprint, and checks that it is one line of text.
func Fingerprint(s string) (string, error) {
	s = field.Trim(s)
	switch length := utf8.RuneCountInString(s); {
	case length > maxFingerprint:
		return "", errors.New("must be at most 4,096 characters")
	case length > field.MaxName && utf8.ValidString(s) && !strings.ContainsFunc(s, unicode.IsControl):
		return s, nil
	}
	return field.Name(s)
}

var machineUUID = regexp.MustCompile(`^\{?([[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12})\}?$`)

// SeatName returns the form in which a fingerprint is stored and compared. Tools print one
// UUID in several ways, so a UUID is put in lower case and loses its braces. A long
// fingerprint is stored as its digest. Any other text stays as it is, because its case may matter.
func SeatName(fingerprint string) string {
	if utf8.RuneCountInString(fingerprint) > field.MaxName {
		return digest(fingerprint)
	}
	if uuid := machineUUID.FindStringSubmatch(fingerprint); uuid != nil {
		return strings.ToLower(uuid[1])
	}
	return fingerprint
}

// NameSeat returns s with the Fingerprint under which it is stored on this plan.
func (p *Plan) NameSeat(s Seat) (Seat, error) {
	switch {
	case p.SeatBy == ByDomain && s.Domain == "":
		return s, fault.Invalid("domain", "is required, since this plan has a seat for each site")
	case p.SeatBy == ByDomain:
		s.Fingerprint = Site(s.Domain)
	case s.Fingerprint == "":
		return s, errNoFingerprint
	default:
		s.Fingerprint = SeatName(s.Fingerprint)
	}
	return s, nil
}

// IsSite reports whether the seat has the name that a plan by domain would give it.
func (s Seat) IsSite() bool { return s.Domain != "" && s.Fingerprint == Site(s.Domain) }

// HeldAs returns the stored name of a seat that was taken earlier. A request without a domain names the
// seat by the fingerprint that its activation shows, even if seats go by domain.
func (p *Plan) HeldAs(s Seat) (string, error) {
	if s.Domain == "" {
		return SeatName(s.Fingerprint), nil
	}
	s, err := p.NameSeat(s)
	return s.Fingerprint, err
}

// Admit returns the seat that an installation would take on this license. It returns the zero Seat for a
// free host, which needs no seat.
func (t *Terms) Admit(s Seat) (Seat, error) {
	if t.Follows().isFreeHost(s.Domain) {
		return Seat{}, nil
	}
	s, err := t.Follows().NameSeat(s)
	if err == nil && t.boundToTrial() && s.Fingerprint != t.TrialOf {
		err = fault.New(fault.ActivationLimit, "the license is a trial, which is for the installation that started it")
	}
	return s, err
}

// Activation is a Seat that a license holds. For a free host it has no ID.
type Activation struct {
	ID        string `json:"id"`
	LicenseID string `json:"license_id"`
	Seat
	// LastSeenAt and ExpiresAt are nil unless the seat floats.
	LastSeenAt *time.Time `json:"last_seen_at,omitzero"`
	ExpiresAt  *time.Time `json:"expires_at,omitzero"`
	// ShortCertificates is set if the license had too many Outstanding certificates when the installation
	// last activated. The seat's certificates then last a day at most.
	ShortCertificates bool `json:"short_certificates,omitzero"`
}

// LeaseEnd returns when a seat that was last seen at a moment lapses, or nil if seats do not float.
func (p *Plan) LeaseEnd(lastSeen time.Time) *time.Time {
	if p.SeatLease == "" {
		return nil
	}
	return new(lastSeen.Add(p.SeatLease.Length()))
}

// SeatReceipt is the result of a write to a seat, and is empty for a removal. The
// JSON names are a stored format.
type SeatReceipt struct {
	Activation *Activation `json:"activation,omitempty"`
}

// Cursor returns the activation's position in a list.
func (a Activation) Cursor() cursor.Cursor { return cursor.At(a.CreatedAt, a.ID) }

// Activations returns a page of a license's seats.
func (s Service) Activations(ctx context.Context, ref string, after cursor.Cursor, limit int) (cursor.Page[Activation], error) {
	seats := s.Features().Seats
	if seats == nil {
		return cursor.Page[Activation]{}, Unsupported("listing activations")
	}
	return seats.Activations(ctx, ref, after, limit)
}

// AddActivation imports a seat.
func (s Service) AddActivation(ctx context.Context, req idempotency.Request, ref string, seat Seat) (idempotency.Outcome[SeatReceipt], error) {
	faults := fault.Fields{}
	seat = seat.check(faults)
	return asAuthority(ctx, s, req, write("add activation", ref, seat), faults, func(a Authority, req idempotency.Request) (SeatReceipt, error) {
		return a.AddActivation(ctx, req, ref, seat)
	})
}

// RemoveActivation frees a seat.
func (s Service) RemoveActivation(ctx context.Context, req idempotency.Request, ref, id string) (idempotency.Outcome[SeatReceipt], error) {
	return asAuthority(ctx, s, req, write("remove activation", ref, id), nil, func(a Authority, req idempotency.Request) (SeatReceipt, error) {
		return a.RemoveActivation(ctx, req, ref, id)
	})
}
