package license

import (
	"slices"
	"strings"
	"time"

	"keyward/internal/fault"
)

// Verdict says whether shipped software may run, or why not.
type Verdict string

// The verdicts. The first that applies is given.
const (
	VerdictNotFound           Verdict = "not_found"
	VerdictProductMismatch    Verdict = "product_mismatch"
	VerdictSuspended          Verdict = "suspended"
	VerdictExpired            Verdict = "expired"
	VerdictVersionNotCovered  Verdict = "version_not_covered"
	VerdictDomainMismatch     Verdict = "domain_mismatch"
	VerdictNotActivated       Verdict = "not_activated"
	VerdictEntitlementMissing Verdict = "entitlement_missing"
	VerdictValid              Verdict = "valid"
)

// Err returns the error for a request that needs a valid license, or nil.
func (v Verdict) Err() error {
	if v == VerdictValid {
		return nil
	}
	return v.refusal()
}

func (v Verdict) refusal() *fault.Error {
	err := fault.New(fault.LicenseInvalid, "the license is not good for this request: %s", v)
	err.Verdict = string(v)
	return err
}

// KeyMatch is what an Authority knows about a key. It is zero if there is no such key.
type KeyMatch struct {
	License
	// At is the Authority's time when it looked.
	At time.Time
	// SeenAt is when the seat that was asked about was last seen, or nil if there is none. A seat that
	// is over the license's limit counts as none.
	SeenAt *time.Time
	// ShortCertificates is set if the seat was taken while the license had too many outstanding
	// certificates, and the license still has too many.
	ShortCertificates bool

	SeatsUsed int
	Counts    map[string]Count
}

// seated reports whether the seat that was asked about is held, and has not lapsed.
func (m KeyMatch) seated() bool {
	if m.SeenAt == nil {
		return false
	}
	end := m.Terms.Follows().LeaseEnd(*m.SeenAt)
	return end == nil || end.After(m.At)
}

// Readings returns every meter as it stands.
func (m KeyMatch) Readings() map[string]Reading {
	meters := m.Terms.Effective().Meters
	if len(meters) == 0 {
		return nil
	}
	readings := make(map[string]Reading, len(meters))
	for name, meter := range meters {
		readings[name] = meter.Read(m.Counts[name], m.BillingDay(), m.At)
	}
	return readings
}

// statusVerdict returns the verdict that the license's status alone leads to.
func (t *Terms) statusVerdict() Verdict {
	switch t.Status {
	case Active:
		return VerdictValid
	case Suspended:
		return VerdictSuspended
	default:
		return VerdictExpired
	}
}

// verdict decides whether the software may run. It fails closed: if the license is restricted to domains
// or seats, the question must name one of them. The license must also have whatever the question asks for.
func (m KeyMatch) verdict(q Question) Verdict {
	t := m.Terms
	if t == nil {
		return VerdictNotFound
	}
	plan := t.Follows()
	free := plan.isFreeHost(q.Domain)
	switch {
	case q.Product != "" && !strings.EqualFold(q.Product, plan.Product):
		return VerdictProductMismatch
	case t.Status != Active:
		return t.statusVerdict()
	case q.ReleasedAt != nil && t.UpdatesUntil != nil && q.ReleasedAt.After(*t.UpdatesUntil):
		return VerdictVersionNotCovered
	case !free && len(m.Domains) > 0 && !slices.ContainsFunc(m.Domains, func(licensed string) bool { return covers(licensed, q.Domain) }):
		return VerdictDomainMismatch
	case t.Unstarted != nil, !free && !m.seated() && t.SeatLimit() != nil:
		return VerdictNotActivated
	case slices.ContainsFunc(q.Entitlements, t.lacks):
		return VerdictEntitlementMissing
	}
	return VerdictValid
}

// covers reports whether host is the licensed domain or one of its subdomains.
func covers(licensed, host string) bool {
	rest, ok := strings.CutSuffix(host, licensed)
	return ok && (rest == "" || (strings.HasSuffix(rest, ".") && !isHostingName(licensed)))
}
