package license

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"keyward/internal/fault"
	"keyward/internal/field"
)

const maxCertificateLife = 10 * year

var planCode = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)

// PlanChange is the fields of a plan's create or change. A null gives a field
// its default. The JSON names are those of the API, and go into stored fingerprints.
type PlanChange struct {
	Code            field.Optional[string]       `json:"code,omitzero"`
	Name            field.Optional[string]       `json:"name,omitzero"`
	Product         field.Optional[string]       `json:"product,omitzero"`
	Duration        field.Optional[Period]       `json:"duration,omitzero"`
	Starts          field.Optional[Start]        `json:"starts,omitzero"`
	Grace           field.Optional[Period]       `json:"grace,omitzero"`
	Updates         field.Optional[Period]       `json:"updates,omitzero"`
	Entitlements    field.Optional[Entitlements] `json:"entitlements,omitzero"`
	MaxActivations  field.Optional[*int]         `json:"max_activations,omitzero"`
	SeatLease       field.Optional[Period]       `json:"seat_lease,omitzero"`
	SeatBy          field.Optional[SeatBy]       `json:"seat_by,omitzero"`
	FreeHosts       field.Optional[[]string]     `json:"free_hosts,omitzero"`
	Meters          field.Optional[Meters]       `json:"meters,omitzero"`
	Trial           field.Optional[bool]         `json:"trial,omitzero"`
	CertificateLife field.Optional[Period]       `json:"certificate_life,omitzero"`
	SelfService     field.Optional[bool]         `json:"self_service,omitzero"`
	StripePrices    field.Optional[[]string]     `json:"stripe_prices,omitzero"`
}

// Apply returns p with the fields that c sets.
func (c PlanChange) Apply(p Plan) Plan {
	p.Code = c.Code.Or(p.Code)
	p.Name = c.Name.Or(p.Name)
	p.Product = c.Product.Or(p.Product)
	p.Duration = c.Duration.Or(p.Duration)
	p.Starts = c.Starts.Or(p.Starts)
	p.Grace = c.Grace.Or(p.Grace)
	p.Updates = c.Updates.Or(p.Updates)
	p.Entitlements = c.Entitlements.Or(p.Entitlements)
	p.MaxActivations = c.MaxActivations.Or(p.MaxActivations)
	p.SeatLease = c.SeatLease.Or(p.SeatLease)
	p.SeatBy = c.SeatBy.Or(p.SeatBy)
	p.FreeHosts = c.FreeHosts.Or(p.FreeHosts)
	p.Meters = c.Meters.Or(p.Meters)
	p.Trial = c.Trial.Or(p.Trial)
	p.CertificateLife = c.CertificateLife.Or(p.CertificateLife)
	p.SelfService = c.SelfService.Or(p.SelfService)
	p.StripePrices = c.StripePrices.Or(p.StripePrices)
	return p
}

// newPlan returns the plan that a create makes.
func (c PlanChange) newPlan(at time.Time) Plan {
	p := c.Apply(noPlan)
	p.ID = field.NextID(PlanIDPrefix)
	p.CreatedAt = at.UTC().Truncate(time.Microsecond)
	return p
}

func (c PlanChange) forCreate(faults fault.Fields) PlanChange {
	c = c.check(faults)
	faults.AddIf(!c.Code.Set, "code", "is required")
	faults.AddIf(!c.Name.Set, "name", "is required")
	return c
}

// check returns c normalised.
func (c PlanChange) check(faults fault.Fields) PlanChange {
	c.Code.Value = field.Trim(c.Code.Value)
	faults.AddIf(c.Code.Set && (!planCode.MatchString(c.Code.Value) || strings.HasPrefix(strings.ToLower(c.Code.Value), PlanIDPrefix)), "code",
		"must be 1 to 64 ASCII letters, digits, dots, hyphens and underscores, and start with a letter or digit but not with "+PlanIDPrefix)
	if c.Name.Set {
		var err error
		c.Name.Value, err = field.Name(c.Name.Value)
		faults.Check("name", err)
	}
	c.Product.Value = optional(field.Name, "product", c.Product.Value, faults)

	checkPeriod(&c.Duration.Value, "duration", time.Second, maxPeriod, faults)
	checkPeriod(&c.Grace.Value, "grace", 0, maxPeriod, faults)
	checkPeriod(&c.Updates.Value, "updates", time.Second, maxPeriod, faults)
	checkPeriod(&c.SeatLease.Value, "seat_lease", time.Second, maxPeriod, faults)
	checkPeriod(&c.CertificateLife.Value, "certificate_life", time.Second, maxCertificateLife, faults)
	c.CertificateLife.Value = cmp.Or(c.CertificateLife.Value, DefaultCertificateLife)

	c.Starts.Value = oneOf("starts", c.Starts.Value, faults, AtIssue, AtFirstActivation)
	c.SeatBy.Value = oneOf("seat_by", c.SeatBy.Value, faults, ByFingerprint, ByDomain)
	c.Entitlements.Value = checkEntitlements(c.Entitlements.Value, faults)
	checkSeatLimit(c.MaxActivations.Value, faults)
	c.FreeHosts.Value = checkFreeHosts(c.FreeHosts.Value, faults)
	c.Meters.Value = checkMeters(c.Meters.Value, Never, faults)
	c.StripePrices.Value = checkStripePrices(c.StripePrices.Value, faults)
	return c
}

// oneOf returns the word that was typed, in lower case, and adds a fault unless it is one of the words. If
// nothing was typed, it returns the first of the words.
func oneOf[Word ~string](name string, typed Word, faults fault.Fields, words ...Word) Word {
	word := cmp.Or(Word(strings.ToLower(field.Trim(string(typed)))), words[0])
	faults.AddIf(!slices.Contains(words, word), name, fmt.Sprintf("%.40q is not one of %v", word, words))
	return word
}
