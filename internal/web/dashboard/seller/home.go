package seller

import (
	"slices"
	"time"

	"keyward/internal/event"
	"keyward/internal/license"
	"keyward/internal/provider/drift"
	"keyward/internal/provider/local"
	"keyward/internal/web/dashboard/ui"
)

const (
	homeDays = 90
	homeRows = 10
	// soon is how far ahead the home page looks for expiries.
	soon = 30 * 24 * time.Hour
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

// byDay returns the frame of a chart with a step for each of the home page's days.
func byDay(title string, figure int, caption string) ui.Chart {
	c := ui.Chart{Title: title, Figure: ui.Count(int64(figure)), Caption: caption, Width: homeDays}
	for i, ago := range []int{homeDays - 1, homeDays / 2, 0} {
		c.Times[i] = time.Now().UTC().AddDate(0, 0, -ago).Format("2 Jan")
	}
	c.Times[2] += " UTC"
	return c
}

func whole(v float64) string { return ui.Count(int64(v)) }

func (d Dashboard) vendorHome(v *ui.Visit) error {
	days, err := d.Tallies.Days(v.Context(), v.Consumer.ID, homeDays)
	if err != nil {
		return err
	}
	expiring, err := v.Licenses.List(v.Context(), expiringSoon(license.Query{Limit: homeRows}))
	if err != nil {
		return err
	}
	var sum local.Day
	for _, day := range days {
		sum.Issued, sum.Trials, sum.Converted = sum.Issued+day.Issued, sum.Trials+day.Trials, sum.Converted+day.Converted
	}
	type part = ui.Series[local.Day]
	return ui.Render(v, templates, "home", v.Consumer.Name, struct {
		Charts   []ui.Chart
		Expiring []license.License
		More     bool
	}{
		Charts: []ui.Chart{
			ui.Bars(byDay("Active licenses", days[homeDays-1].Active, "at the end of today"), days, whole,
				part{"active", "green", func(d *local.Day) float64 { return float64(d.Active) }}),
			ui.Bars(byDay("Issued", sum.Issued, "in 90 days"), days, whole,
				part{"issued", "blue", func(d *local.Day) float64 { return float64(d.Issued) }}),
			ui.Bars(byDay("Trials started", sum.Trials, "in 90 days"), days, whole,
				part{"issued on a trial plan", "violet", func(d *local.Day) float64 { return float64(d.Trials) }}),
			ui.Bars(byDay("Trials converted", sum.Converted, "in 90 days"), days, whole,
				part{"moved off a trial plan", "amber", func(d *local.Day) float64 { return float64(d.Converted) }}),
		},
		Expiring: expiring.Items,
		More:     !expiring.Next.IsZero(),
	})
}

func expiringSoon(q license.Query) license.Query {
	q.ExpiresAfter, q.ExpiresBefore = new(time.Now()), new(time.Now().Add(soon))
	return q
}

// platformHome never calls the provider: it shows what the syncs have found.
func (d Dashboard) platformHome(v *ui.Visit) error {
	first := time.Now().UTC().Truncate(24*time.Hour).AddDate(0, 0, 1-homeDays)
	counted, err := d.Reports.Inventory(v.Context(), v.Consumer.ID, first, first.AddDate(0, 0, homeDays-1))
	if err != nil {
		return err
	}
	changes, err := d.drift(v)
	if err != nil {
		return err
	}
	days, last := make([]drift.Day, homeDays), drift.Day{}
	for _, last = range counted {
		days[last.Date.Sub(first)/(24*time.Hour)] = last
	}
	type part = ui.Series[drift.Day]
	c, parts := byDay("Sites by day", last.Count, "with no cap"), []part{
		{"at the day's end", "blue", func(d *drift.Day) float64 { return float64(d.Count) }},
		{"more at its peak", "amber", func(d *drift.Day) float64 { return float64(d.Peak - d.Count) }},
	}
	if most := v.Consumer.MaxLicenses; most != nil {
		c.Caption = "of a cap of " + ui.Count(int64(*most))
		parts = append(parts, part{"room under today's cap", "pale", func(d *drift.Day) float64 { return float64(*most - d.Peak) }})
	}
	if c.Caption += ", as counted on " + last.Date.Format(time.DateOnly); len(counted) == 0 {
		c.Figure, c.Caption = "–", "not counted yet"
	}
	return ui.Render(v, templates, "home_outside", v.Consumer.Name, struct {
		Chart ui.Chart
		Drift ui.History
	}{Chart: ui.Bars(c, days, whole, parts...), Drift: changes})
}

// drift returns the latest changes that were made at the provider, and not through Keyward.
func (d Dashboard) drift(v *ui.Visit) (all ui.History, err error) {
	var rows []event.Event
	for _, kind := range []event.Type{event.LicenseAppeared, event.LicenseChanged, event.LicenseVanished} {
		if all, err = d.ReadHistory(v, event.Query{Type: kind, Limit: homeRows}); err != nil {
			return all, err
		}
		rows = append(rows, all.Rows...)
	}
	slices.SortStableFunc(rows, func(a, b event.Event) int { return b.CreatedAt.Compare(a.CreatedAt) })
	all.Rows, all.Next = rows[:min(len(rows), homeRows)], ""
	return all, nil
}
