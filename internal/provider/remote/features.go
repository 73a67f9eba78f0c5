package remote

import "keyward/internal/license"

// Features implements license.Provider. It offers what the account's driver has.
func (p Provider) Features() license.Features {
	traits := p.Account.Driver.Traits()
	f := license.Features{Fields: traits.Fields, Fixed: traits.Fixed, NeedsPlan: traits.NeedsPlan}
	for _, name := range traits.Fields {
		f.Filters = append(f.Filters, filtersOn[name]...)
	}
	if _, ok := p.Account.Driver.(license.SuspendingDriver); ok {
		f.Suspender = p
	}
	// Only on a RepeatingDriver does a write claim its license, which keeps two renewals apart.
	if _, ok := p.Account.Driver.(license.RepeatingDriver); ok && traits.Has("expires_at") {
		f.Renewer = p
	}
	if driver, ok := p.Account.Driver.(license.ExportingDriver); ok {
		f.Exporter = exporter{Provider: p, driver: driver}
	}
	if driver, ok := p.Account.Driver.(license.PlanDriver); ok {
		f.Plans = planReader{Provider: p, driver: driver}
	}
	if driver, ok := p.Account.Driver.(license.SeatDriver); ok {
		f.Seats = seatReader{Provider: p, driver: driver}
	}
	return f
}

// filtersOn has the filters that the cache can apply to each field.
var filtersOn = map[string][]string{
	"domains":    {"domain", "production_domain"},
	"plan":       {"plan"},
	"expires_at": {"status", "expires_before", "expires_after"},
}
