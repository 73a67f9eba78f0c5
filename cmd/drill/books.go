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

// books are three accounts of one run. The provider's is the truth.
type books struct {
	sites   []statamicsim.Site
	journal []rig.Operation
	orders  int
	// confirmed holds, by domain, the id of the license that its client was told of.
	confirmed map[string]string
}

// verdict lists the domains that break the promise, by how they do.
type verdict struct {
	boughtTwice []string
	// missing licenses were confirmed, to a client or in the journal, but never bought.
	missing []string
	// unrecorded licenses were bought, but no operation succeeded with them.
	unrecorded []string
	unresolved []string
}

// purchase is a license for a domain.
type purchase struct{ domain, licenseID string }

func (b books) judge() verdict {
	v := verdict{boughtTwice: duplicates(b.sites)}
	recorded, confirmed := map[purchase]bool{}, map[purchase]bool{}
	for domain, id := range b.confirmed {
		confirmed[purchase{domain, id}] = true
	}
	for _, op := range b.journal {
		switch p := (purchase{op.Domain, op.LicenseID}); op.Status {
		case "succeeded":
			recorded[p], confirmed[p] = true, true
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

// duplicates names a domain once for each site too many.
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

// report fails unless every order was answered and the books agree.
func (b books) report() error {
	figure("sites bought", len(b.sites))
	figure("clients left without an answer", b.orders-len(b.confirmed))
	var unanswered error
	if len(b.confirmed) < b.orders {
		unanswered = errors.New("some clients never got a license")
	}
	fmt.Println()
	v := b.judge()
	return errors.Join(
		none("bought twice", v.boughtTwice),
		none("confirmed but missing", v.missing),
		none("bought but unknown to the journal", v.unrecorded),
		none("left unresolved", v.unresolved),
		unanswered,
	)
}

// none prints a figure that must be zero. If it is not, the error has examples.
func none(name string, domains []string) error {
	figure(name, len(domains))
	if len(domains) == 0 {
		return nil
	}
	slices.Sort(domains)
	return fmt.Errorf("%s, such as %s", name, strings.Join(domains[:min(len(domains), 3)], ", "))
}
