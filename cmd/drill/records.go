package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"keyward/internal/testkit/rig"
)

// purchaseRecords holds three views of one run: the provider's licenses, Keyward's journal, and what
// clients were told. The provider's licenses are the truth.
type purchaseRecords struct {
	sold    []purchase
	journal []rig.Operation
	orders  int
	// confirmed holds, by domain, the id of the license that its client was told of.
	confirmed map[string]string
}

// violations lists the domains that break the at-most-once promise, by kind of violation.
type violations struct {
	boughtTwice []string
	// missing licenses were confirmed, to a client or in the journal, but never bought.
	missing []string
	// unrecorded licenses were bought, but no operation succeeded with them.
	unrecorded []string
	unresolved []string
}

// purchase is a license for a domain.
type purchase struct{ domain, licenseID string }

func (b purchaseRecords) findViolations() violations {
	v := violations{boughtTwice: duplicates(b.sold)}
	// An operation has no domain at a provider without domains, and is then known by its license.
	domainOf := map[string]string{}
	for _, p := range b.sold {
		domainOf[p.licenseID] = p.domain
	}
	recorded := map[purchase]bool{}
	confirmed := map[purchase]bool{}
	for domain, id := range b.confirmed {
		confirmed[purchase{domain, id}] = true
	}
	for _, op := range b.journal {
		p := purchase{cmp.Or(op.Domain, domainOf[op.LicenseID], op.ID), op.LicenseID}
		switch op.Status {
		case "succeeded":
			recorded[p] = true
			confirmed[p] = true
		case "failed", "canceled":
		default:
			v.unresolved = append(v.unresolved, p.domain)
		}
	}
	for _, p := range b.sold {
		delete(confirmed, p)
		if !recorded[p] {
			v.unrecorded = append(v.unrecorded, p.domain)
		}
	}
	for p := range confirmed {
		v.missing = append(v.missing, p.domain)
	}
	return v
}

// duplicates returns the domain of every purchase that is not the first for its domain.
func duplicates(sold []purchase) (domains []string) {
	seen := map[string]bool{}
	for _, p := range sold {
		if seen[p.domain] {
			domains = append(domains, p.domain)
		}
		seen[p.domain] = true
	}
	return domains
}

// report prints the figures. It fails unless every order was answered and the three views agree.
func (b purchaseRecords) report() error {
	printFigure("licenses bought", len(b.sold))
	printFigure("clients left without an answer", b.orders-len(b.confirmed))
	var unanswered error
	if len(b.confirmed) < b.orders {
		unanswered = errors.New("some clients never got a license")
	}
	fmt.Println()
	v := b.findViolations()
	return errors.Join(
		requireNone("bought twice", v.boughtTwice),
		requireNone("confirmed but missing", v.missing),
		requireNone("bought but unknown to the journal", v.unrecorded),
		requireNone("left unresolved", v.unresolved),
		unanswered,
	)
}

// requireNone prints the number of domains. If there are any, it returns an error that names a few.
func requireNone(name string, domains []string) error {
	printFigure(name, len(domains))
	if len(domains) == 0 {
		return nil
	}
	slices.Sort(domains)
	return fmt.Errorf("%s, such as %s", name, strings.Join(domains[:min(len(domains), 3)], ", "))
}
