package keygen

import (
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"keyward/internal/license"
	"keyward/internal/provider/keygen/convert"
)

// noMetadata stands in for Keygen's own, which is not shown. A nil value would be stored as null.
var noMetadata = jsontext.Value("{}")

type licenseResource struct {
	resource
	Attributes struct {
		Name      string          `json:"name"`
		Key       string          `json:"key"`
		Expiry    *convert.Moment `json:"expiry"`
		Status    string          `json:"status"`
		Suspended bool            `json:"suspended"`
		// MaxMachines is the license's own limit, or else its policy's.
		MaxMachines *int      `json:"maxMachines"`
		Created     time.Time `json:"created"`
	} `json:"attributes"`
	Relationships struct {
		Policy relationship `json:"policy"`
	} `json:"relationships"`
}

func (l licenseResource) policy() uuid.UUID { return l.Relationships.Policy.Data.ID }

// license returns l in Keyward's terms, given the plan of its policy.
func (l licenseResource) license(plan *license.Plan) license.License {
	a := l.Attributes
	terms := &license.Terms{Plan: plan, ExpiresAt: (*time.Time)(a.Expiry), Entitlements: license.Entitlements{}, Metadata: noMetadata}
	if a.Expiry == nil && startsLater(plan) {
		terms.Unstarted = &license.Unstarted{Duration: plan.Duration}
	}

	// Keygen does not say whose limit it shows, so a limit that equals the policy's counts as the policy's.
	switch {
	case a.MaxMachines == nil && plan.MaxActivations != nil:
		lifted := *plan // since the policy was read
		lifted.MaxActivations = nil
		terms.Plan = &lifted
	case a.MaxMachines != nil && (plan.MaxActivations == nil || *plan.MaxActivations != *a.MaxMachines):
		terms.MaxActivations = a.MaxMachines
	}

	// A license whose owner is banned does not validate. The other statuses follow from the dates.
	if a.Suspended || a.Status == "BANNED" {
		terms.Status = license.Suspended
	}
	terms.Status = terms.StatusAt(time.Now())
	return license.License{ID: LicenseID(l.ID), Key: a.Key, Name: a.Name, Domains: []string{}, CreatedAt: a.Created.UTC(), Terms: terms}
}
