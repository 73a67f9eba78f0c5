package statamic

import (
	"regexp"

	"keyward/internal/fault"
	"keyward/internal/license"
)

var _ license.ClaimingDriver = (*driver)(nil)

// Traits implements license.Driver.
func (*driver) Traits() license.Traits {
	return license.Traits{Fields: []string{"name", "domains"}, ListMaySkip: true}
}

// Identify implements license.Driver. Statamic knows a site only by its key, so the id is a hash of the key.
func (*driver) Identify(ref string) license.Handle {
	if license.IsID(ref) {
		return license.Handle{ID: ref}
	}
	h := license.Handle{ID: license.DeriveID(ref)}
	if sendable(ref) {
		h.Key = ref
	}
	return h
}

// plainKey matches the keys that are safe in a URL's path, where other characters could lead to another
// resource.
var plainKey = regexp.MustCompile(`^[A-Za-z0-9_-]{1,128}$`)

func sendable(key string) bool { return plainKey.MatchString(key) }

var errNoDomain = fault.Invalid("domain", "is required by this provider: it is how Keyward recognises a license whose reply was lost")

// CheckCreate requires a production domain.
func (*driver) CheckCreate(c license.Change) error {
	if c.ProductionDomain() == "" {
		return errNoDomain
	}
	return nil
}

// CheckUpdate refuses to leave a site without a production domain.
func (*driver) CheckUpdate(c license.Change) error {
	if c.Domains.Set && c.ProductionDomain() == "" {
		return errNoDomain
	}
	return nil
}

// Claim returns the site's production domain, without a leading www.
func (*driver) Claim(l license.License) string { return license.Claim(l.ProductionDomain()) }

// ErrTaken refuses a second site for the production domain of holder.
func (*driver) ErrTaken(holder license.License) error {
	err := fault.New(fault.DomainTaken, "license %s already has the production domain %s", holder.ID, holder.ProductionDomain())
	err.LicenseID = holder.ID
	return err
}
