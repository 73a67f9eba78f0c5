package operation

import (
	"cmp"

	"keyward/internal/license"
)

// This file is how people recognise an operation. The journal decides nothing by it.

// domainOf returns the production domain that w gives its license, or else the one that the license
// has. It is "" if there is none, or if a license was made by hand with a domain that is not valid.
func domainOf(w Write) string {
	had, _ := license.Host(w.Target.ProductionDomain())
	return cmp.Or(w.Change.ProductionDomain(), had)
}

// siteOf is license.Claim in SQL, for a search by a domain that is already normalised. Indexes on
// operations have this expression, and a property test holds the two together.
func siteOf(domain string) string { return `regexp_replace(` + domain + `, '^www\.', '')` }

// Subject returns what to look for at the provider: the license's domain, its name, or else its id.
func (op Operation) Subject() string {
	return cmp.Or(op.Domain, op.before.Name, op.Change.Name.Value, op.LicenseID)
}

// sketch returns what is known of op's license if the provider has never shown it.
func (op Operation) sketch() license.License {
	l := license.License{CreatedAt: op.CreatedAt}
	if op.Domain != "" {
		l.Domains = []string{op.Domain}
	} else if op.Kind == Create {
		l.Name = op.Change.Name.Value
	}
	return l
}
