package dev

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/idempotency"
	"keyward/internal/license"
)

const (
	demoDays     = 90
	demoLicenses = 400
)

// company returns one of 192 made-up names, and its domain.
func company(n int) (name, domain string) {
	first := strings.Fields("Amber Birch Cobalt Delta Ember Fjord Granite Harbor Indigo Juniper Kestrel Lumen Maple Nimbus Opal Pine")
	second := strings.Fields("Labs Studio Works Press Systems Design Foods Freight Health Media Books Games")
	name = first[n%len(first)] + " " + second[(n+n/len(first))%len(second)]
	return name, strings.ToLower(strings.ReplaceAll(name, " ", "-")) + ".example.com"
}

// seedVendor gives a vendor plans and three months of customers. It does nothing if an earlier run
// made the plans.
func seedVendor(ctx context.Context, licenses license.Service, req idempotency.Request) error {
	for _, plan := range demoPlans() {
		plan.Product = field.Some("sketchpad")
		_, err := licenses.CreatePlan(ctx, req, plan)
		if fault.Is(err, fault.CodeTaken) {
			return nil
		}
		if err != nil {
			return err
		}
	}
	random := rand.New(rand.NewPCG(1, 1)) //nolint:gosec // made-up data
	var batch license.Batch
	for n := range demoLicenses {
		batch.Licenses = append(batch.Licenses, demoLicense(n, random))
	}
	imported, err := licenses.Import(ctx, req, batch)
	if err != nil {
		return err
	}
	for n, row := range imported.Result.Licenses {
		switch {
		case row.Error != nil:
			err = row.Error
		case n%37 == 0:
			_, err = licenses.SetSuspended(ctx, req, row.ID, true, "The payment was charged back")
		case n%28 == 3: // This license is a trial, whose customer now buys.
			_, err = licenses.Update(ctx, req, row.ID, license.Input{Terms: license.TermsChange{Plan: field.Some("pro-yearly")}})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func demoPlans() []license.PlanChange {
	text := field.Some[string]
	period := field.Some[license.Period]
	pro := field.Some(license.Entitlements{"export": jsontext.Value("true"), "projects": jsontext.Value("50")})
	return []license.PlanChange{
		{
			Code: text("pro-yearly"), Name: text("Pro, yearly"), Duration: period("P1Y"), Grace: period("P7D"), MaxActivations: field.Some(new(3)),
			Entitlements: pro, SelfService: field.Some(true), Meters: field.Some(license.Meters{"renders": {Limit: new(1000), Resets: license.Monthly}}),
		},
		{Code: text("pro-monthly"), Name: text("Pro, monthly"), Duration: period("P1M"), MaxActivations: field.Some(new(2)), Entitlements: pro, SelfService: field.Some(true)},
		{Code: text("lifetime"), Name: text("Lifetime"), Updates: period("P1Y"), MaxActivations: field.Some(new(5)), Entitlements: pro},
		{Code: text("pro-trial"), Name: text("Trial"), Duration: period("P14D"), Trial: field.Some(true)},
	}
}

func demoLicense(n int, random *rand.Rand) license.Imported {
	name, domain := company(n)
	// Taking the larger of two random numbers favours recent dates, so that sales appear to grow.
	daysAgo := (1 - max(random.Float64(), random.Float64())) * demoDays
	issued := time.Now().Add(-time.Duration(daysAgo * float64(24*time.Hour)))
	plans := demoPlans()
	l := license.Imported{Input: license.Input{Name: field.Some(name), Terms: license.TermsChange{
		Key: field.Some(license.NewKey()), CreatedAt: field.Some(issued), Plan: plans[n%len(plans)].Code,
		Email: field.Some("it@" + domain), Reference: field.Some(fmt.Sprint("order-", 1000+n)),
	}}}
	if n%3 == 0 {
		l.Input.Domain = field.Some(domain)
	}
	if n%len(plans) == 0 {
		l.Counts = map[string]license.Count{"renders": {Used: random.IntN(1000)}}
	}
	for _, label := range []string{"Front desk", "Studio laptop"}[:random.IntN(3)] {
		l.Seats = append(l.Seats, license.Activation{Seat: license.Seat{Fingerprint: fmt.Sprintf("%016x", random.Uint64()), Label: label, CreatedAt: issued}})
	}
	return l
}
