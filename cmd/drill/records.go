package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"keyward/internal/license"
	"keyward/internal/provider/statamicsim"
	"keyward/internal/testkit/rig"
)

// purchaseRecords holds three views of one run: the provider's sites, Keyward's journal, and what
// clients were told. The provider's sites are the truth.
type purchaseRecords struct {
	sites   []statamicsim.Site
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
	v := violations{boughtTwice: duplicates(b.sites)}
	recorded := map[purchase]bool{}
	confirmed := map[purchase]bool{}
	for domain, id := range b.confirmed {
		confirmed[purchase{domain, id}] = true
	}
	for _, op := range b.journal {
		p := purchase{op.Domain, op.LicenseID}
		switch op.Status {
		case "succeeded":
			recorded[p] = true
			confirmed[p] = true
		case "failed", "canceled":
		default:
			v.unresolved = append(v.unresolved, op.Domain)
		}
	}
	for _, site := range b.sites {
		p := purchase{site.Domains[0], license.DeriveID(site.Key)}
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

// duplicates returns the domain of every site that is not the first for its domain.
func duplicates(sites []statamicsim.Site) (domains []string) {
	seen := map[string]bool{}
	for _, site := range sites {
		domain := site.Domains[0]
		if seen[domain] {
			domains = append(domains, domain)
		}
		seen[domain] = true
	}
	return domains
}

// report prints the figures. It fails unless every order was answered and the three views agree.
func (b purchaseRecords) report() error {
	printFigure("sites bought", len(b.sites))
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
