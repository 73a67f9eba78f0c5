package seller

import (
	"time"

	"keyward/internal/license"
	"keyward/internal/provider/drift"
	"keyward/internal/provider/local"
	"keyward/internal/web/dashboard/ui"
)

const (
	homeDays = 90
	homeRows = 10
	// expiryHorizon is how far ahead the home page looks for expiries.
	expiryHorizon = 30 * 24 * time.Hour
)

func (d Dashboard) home(v *ui.Visit) error {
	switch {
	case !v.Can(ui.Reader):
		return ui.Render(v, templates, "home_unread", v.Consumer.Name, v.Grant.Token.Abilities)
	case v.HasOutsideProvider():
		return d.platformHome(v)
	}
	return d.vendorHome(v)
}

// byDay returns an empty chart with a step for each day that the home page covers.
func byDay(title string, figure int, caption string) ui.Chart {
	c := ui.Chart{Title: title, Figure: ui.Count(int64(figure)), Caption: caption, Width: homeDays}
	for i, ago := range []int{homeDays - 1, homeDays / 2, 0} {
		c.Times[i] = time.Now().UTC().AddDate(0, 0, -ago).Format("2 Jan")
	}
	c.Times[2] += " UTC"
	return c
}

func wholeNumber(v float64) string { return ui.Count(int64(v)) }

func (d Dashboard) vendorHome(v *ui.Visit) error {
	days, err := d.Tallies.Days(v.Context(), v.Consumer.ID, homeDays)
	if err != nil {
		return err
	}
	expiring, err := v.Licenses.List(v.Context(), expiringSoon(license.Query{Limit: homeRows}))
	if err != nil {
		return err
	}
	kept, err := d.Stripe.CountKept(v.Context(), v.Consumer.ID)
	if err != nil {
		return err
	}
	var sum local.Day
	for _, day := range days {
		sum.Issued += day.Issued
		sum.Trials += day.Trials
		sum.Converted += day.Converted
	}
	// The tallies spare most vendors the queries that tell whether they are new.
	steps := firstSteps{Selling: sum.Issued > 1 || days[homeDays-1].Active > 1}
	if !steps.Selling {
		steps, err = d.readFirstSteps(v)
		if err != nil {
			return err
		}
	}
	type part = ui.Series[local.Day]
	return ui.Render(v, templates, "home", v.Consumer.Name, struct {
		Charts   []ui.Chart
		Expiring []license.License
		More     bool
		Kept     int
		Steps    firstSteps
	}{
		Charts: []ui.Chart{
			ui.Bars(byDay("Active licenses", days[homeDays-1].Active, "at the end of today"), days, wholeNumber,
				part{Name: "active", Class: "green", Value: func(d *local.Day) float64 { return float64(d.Active) }}),
			ui.Bars(byDay("Issued", sum.Issued, "in 90 days"), days, wholeNumber,
				part{Name: "issued", Class: "blue", Value: func(d *local.Day) float64 { return float64(d.Issued) }}),
			ui.Bars(byDay("Trials started", sum.Trials, "in 90 days"), days, wholeNumber,
				part{Name: "issued on a trial plan", Class: "violet", Value: func(d *local.Day) float64 { return float64(d.Trials) }}),
			ui.Bars(byDay("Trials converted", sum.Converted, "in 90 days"), days, wholeNumber,
				part{Name: "moved off a trial plan", Class: "amber", Value: func(d *local.Day) float64 { return float64(d.Converted) }}),
		},
		Expiring: expiring.Items,
		More:     !expiring.Next.IsZero(),
		Kept:     kept,
		Steps:    steps,
	})
}

func expiringSoon(q license.Query) license.Query {
	q.ExpiresAfter = new(time.Now())
	q.ExpiresBefore = new(time.Now().Add(expiryHorizon))
	return q
}

// platformHome shows the home page of a consumer with an outside provider. It uses what the background syncs
// have stored, and never calls the provider.
func (d Dashboard) platformHome(v *ui.Visit) error {
	first := time.Now().UTC().Truncate(24*time.Hour).AddDate(0, 0, 1-homeDays)
	counted, err := d.Reports.Inventory(v.Context(), v.Consumer.ID, first, first.AddDate(0, 0, homeDays-1))
	if err != nil {
		return err
	}
	alerts, err := d.Alerts(v)
	if err != nil {
		return err
	}
	changes, err := d.drift(v)
	if err != nil {
		return err
	}
	days := make([]drift.Day, homeDays)
	last := drift.Day{}
	for _, day := range counted {
		days[day.Date.Sub(first)/(24*time.Hour)] = day
		last = day
	}
	type part = ui.Series[drift.Day]
	c := byDay(ui.Capitalize(v.LicenseNoun())+"s by day", last.Count, "with no cap")
	parts := []part{
		{Name: "at the day's end", Class: "blue", Value: func(d *drift.Day) float64 { return float64(d.Count) }},
		{Name: "more at its peak", Class: "amber", Value: func(d *drift.Day) float64 { return float64(d.Peak - d.Count) }},
	}
	if most := v.Consumer.MaxLicenses; most != nil {
		c.Caption = "of a cap of " + ui.Count(int64(*most))
		parts = append(parts, part{Name: "room under today's cap", Class: "pale", Value: func(d *drift.Day) float64 {
			if d.Date.IsZero() { // That day was not counted.
				return 0
			}
			return float64(*most - d.Peak)
		}})
	}
	c.Caption += ", as counted on " + last.Date.Format(time.DateOnly)
	if len(counted) == 0 {
		c.Figure = "–"
		c.Caption = "not counted yet"
	}
	return ui.Render(v, templates, "home_outside", v.Consumer.Name, struct {
		Chart  ui.Chart
		Alerts []ui.Alert
		Drift  driftCard
	}{Chart: ui.Bars(c, days, wholeNumber, parts...), Alerts: alerts, Drift: changes})
}
