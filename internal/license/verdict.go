package license

import (
	"slices"
	"strings"

	"keyward/internal/fault"
)

// Verdict says whether shipped software may run, or why not.
type Verdict string

// The verdicts. The first that applies is given.
const (
	VerdictNotFound           Verdict = "not_found"
	VerdictSuspended          Verdict = "suspended"
	VerdictExpired            Verdict = "expired"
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
	err := fault.New(fault.LicenseInvalid, "the license is not good for this request: %s", v)
	err.Verdict = string(v)
	return err
}

// KeyMatch is what an Authority knows about a key. It is zero if there is no such key.
type KeyMatch struct {
	License
	// Activated is set if the fingerprint that was asked about has a seat.
	Activated bool
}

// judge fails closed: whatever the license restricts, the question must name.
func (m KeyMatch) judge(domain string, entitlements []string) Verdict {
	switch {
	case m.Terms == nil:
		return VerdictNotFound
	case m.Terms.Status == Suspended:
		return VerdictSuspended
	case m.Terms.Status != Active:
		return VerdictExpired
	case len(m.Domains) > 0 && !slices.ContainsFunc(m.Domains, func(licensed string) bool { return covers(licensed, domain) }):
		return VerdictDomainMismatch
	case m.Terms.MaxActivations != nil && !m.Activated:
		return VerdictNotActivated
	case slices.ContainsFunc(entitlements, func(name string) bool { return !m.Terms.Entitlements.grants(name) }):
		return VerdictEntitlementMissing
	}
	return VerdictValid
}

// covers reports whether host is the licensed domain or one of its subdomains.
func covers(licensed, host string) bool {
	rest, ok := strings.CutSuffix(host, licensed)
	return ok && (rest == "" || strings.HasSuffix(rest, "."))
}
