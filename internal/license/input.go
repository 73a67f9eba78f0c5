package license

import (
	"fmt"
	"slices"

	"keyward/internal/fault"
	"keyward/internal/field"
)

// maxDomains is the most domains that a license may have.
const maxDomains = 50

const (
	onlyOnCreate       = "can only be given when a license is created"
	onlyWithPlanChange = "can only be given with a change to another plan"
)

// Input is the fields of a create or a change, as the caller gave them.
type Input struct {
	Name    field.Optional[string]
	Domain  field.Optional[string]
	Domains field.Optional[[]string]
	Terms   TermsChange
	// NullCreatedAt is set if created_at was null. A create takes that for now, and an update refuses it.
	NullCreatedAt bool
	// exported is set for a row of an export, which may hold what only an earlier release accepted.
	exported bool
}

// fields returns the names of the fields that were sent, except for the shorthand domain.
func (in Input) fields() []string {
	return slices.Concat(ifSent(in.Name, "name"), ifSent(in.Domains, "domains"), in.Terms.fields())
}

// Change is checked and normalised Input. A field that is set is replaced
// whole; a create is a change to a blank license. The JSON names are a stored
// format.
type Change struct {
	Name    field.Optional[string]   `json:"name,omitzero"`
	Domains field.Optional[[]string] `json:"domains,omitzero"`
	Terms   TermsChange              `json:"terms,omitzero"`
}

// ProductionDomain returns the production domain that c sets, or "".
func (c Change) ProductionDomain() string { return first(c.Domains.Value) }

// Fields returns the names of the fields that c sets, sorted.
func (c Change) Fields() []string {
	names := slices.Concat(ifSent(c.Name, "name"), ifSent(c.Domains, "domains"), c.Terms.fields())
	slices.Sort(names)
	return names
}

// ifSent returns the field's name, or nothing if it was left out.
func ifSent[T any](f field.Optional[T], name string) []string {
	if !f.Set {
		return nil
	}
	return []string{name}
}

func (in Input) forCreate(features Features) (Change, error) {
	faults := fault.Fields{}
	c := in.check(faults)
	c.Terms.Entitlements.Value.checkStrings(faults)
	if !in.Name.Set {
		faults.Add("name", "is required")
	}
	faults.AddIf(features.NeedsPlan && field.Trim(in.Terms.Plan.Value) == "" && faults["plan"] == nil, "plan", "is required by this consumer's provider")
	faults.AddIf(in.Terms.RestartDates.Set, "restart_dates", onlyWithPlanChange)
	return c, faults.Err()
}

func (in Input) forUpdate() (Change, error) {
	faults := fault.Fields{}
	c := in.check(faults)
	c.Terms.Entitlements.Value.checkStrings(faults)
	for _, name := range in.Terms.createOnlyFields() {
		faults.Add(name, onlyOnCreate)
	}
	faults.AddIf(in.NullCreatedAt, "created_at", onlyOnCreate)
	faults.AddIf(in.Terms.RestartDates.Value && c.Terms.Plan.Value == "", "restart_dates", onlyWithPlanChange)
	if len(faults) == 0 && len(c.Fields()) == 0 {
		faults.Add("body", "must have a field to change")
	}
	return c, faults.Err()
}

func (in Input) check(faults fault.Fields) Change {
	// Metadata is the only field that may nest: an entitlement is a boolean, a number or a string.
	faults.AddIf(!in.exported && field.TooDeep(in.Terms.Metadata.Value), "metadata", field.ErrNesting.Error())
	parseEmail := field.Email
	if in.exported {
		parseEmail = field.ExportedEmail
	}
	c := Change{Terms: in.Terms.check(faults)}
	c.Terms.Email.Value = optional(parseEmail, "email", in.Terms.Email.Value, faults)
	if in.Name.Set {
		name, err := field.Name(in.Name.Value)
		faults.Check("name", err)
		c.Name = field.Some(name)
	}
	switch {
	case in.Domain.Set && in.Domains.Set:
		faults.Add("domain", "cannot be sent together with domains")
	case in.Domain.Set:
		domain, err := NormalizeDomain(in.Domain.Value)
		faults.Check("domain", err)
		c.Domains = field.Some([]string{domain})
	case in.Domains.Set:
		c.Domains = field.Some(normalizeAll(in.Domains.Value, faults))
	}
	return c
}

// normalizeAll normalises a list of domains. It keeps their order, and drops repeats.
func normalizeAll(typed []string, faults fault.Fields) []string {
	if len(typed) > maxDomains {
		faults.Add("domains", fmt.Sprintf("must have at most %d entries", maxDomains))
		return nil
	}
	domains := []string{}
	for i, s := range typed {
		domain, err := NormalizeDomain(s)
		switch {
		case err != nil:
			faults.Add("domains", fmt.Sprintf("entry %d %s", i+1, err))
		case !slices.Contains(domains, domain):
			domains = append(domains, domain)
		}
	}
	return domains
}

// refuseBlank is for a field whose absence widens a license. Spaces alone must not count as absence there.
func refuseBlank(name, typed string, faults fault.Fields) {
	faults.AddIf(typed != "" && field.Trim(typed) == "", name, "must not be empty")
}

// optional parses a field that may be left empty.
func optional(parse func(string) (string, error), name, typed string, faults fault.Fields) string {
	if field.Trim(typed) == "" {
		return ""
	}
	value, err := parse(typed)
	faults.Check(name, err)
	return value
}
