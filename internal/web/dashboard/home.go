package dashboard

import (
	"slices"
	"time"

	"keyward/internal/event"
	"keyward/internal/license"
	"keyward/internal/provider/drift"
	"keyward/internal/provider/local"
)

const (
	homeDays = 90
	homeRows = 10
	// soon is how far ahead the home page looks for expiries.
	soon = 30 * 24 * time.Hour
)

func (d dashboard) home(v *visit) error {
	switch {
	case !v.can(read):
		return render(v, "home_unread", v.consumer.Name, v.grant.Token.Abilities)
	case v.outside():
		return d.platformHome(v)
	}
	return d.vendorHome(v)
}

// byDay returns the frame of a chart with a step for each of the home page's days.
func byDay(title string, figure int, caption string) chart {
	c := chart{Title: title, Figure: count(int64(figure)), Caption: caption, Width: homeDays}
	for i, ago := range []int{homeDays - 1, homeDays / 2, 0} {
		c.Times[i] = time.Now().UTC().AddDate(0, 0, -ago).Format("2 Jan")
	}
	c.Times[2] += " UTC"
	return c
}

func whole(v float64) string { return count(int64(v)) }

func (d dashboard) vendorHome(v *visit) error {
	days, err := d.Tallies.Days(v.Context(), v.consumer.ID, homeDays)
	if err != nil {
		return err
	}
	expiring, err := v.licenses.List(v.Context(), expiringSoon(license.Query{Limit: homeRows}))
	if err != nil {
		return err
	}
	var sum local.Day
	for _, day := range days {
		sum.Issued, sum.Trials, sum.Converted = sum.Issued+day.Issued, sum.Trials+day.Trials, sum.Converted+day.Converted
	}
	type part = series[local.Day]
	return render(v, "home", v.consumer.Name, struct {
		Charts   []chart
		Expiring []license.License
		More     bool
	}{[]chart{
		bars(byDay("Active licenses", days[homeDays-1].Active, "at the end of today"), days, whole,
			part{"active", "green", func(d *local.Day) float64 { return float64(d.Active) }}),
		bars(byDay("Issued", sum.Issued, "in 90 days"), days, whole,
			part{"issued", "blue", func(d *local.Day) float64 { return float64(d.Issued) }}),
		bars(byDay("Trials started", sum.Trials, "in 90 days"), days, whole,
			part{"issued on a trial plan", "violet", func(d *local.Day) float64 { return float64(d.Trials) }}),
		bars(byDay("Trials converted", sum.Converted, "in 90 days"), days, whole,
			part{"moved off a trial plan", "amber", func(d *local.Day) float64 { return float64(d.Converted) }}),
	}, expiring.Items, !expiring.Next.IsZero()})
}

func expiringSoon(q license.Query) license.Query {
	q.ExpiresAfter, q.ExpiresBefore = new(time.Now()), new(time.Now().Add(soon))
	return q
}

// platformHome never calls the provider: it shows what the syncs have found.
func (d dashboard) platformHome(v *visit) error {
	first := time.Now().UTC().Truncate(24*time.Hour).AddDate(0, 0, 1-homeDays)
	counted, err := d.Reports.Inventory(v.Context(), v.consumer.ID, first, first.AddDate(0, 0, homeDays-1))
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
	type part = series[drift.Day]
	c, parts := byDay("Sites by day", last.Count, "with no cap"), []part{
		{"at the day's end", "blue", func(d *drift.Day) float64 { return float64(d.Count) }},
		{"more at its peak", "amber", func(d *drift.Day) float64 { return float64(d.Peak - d.Count) }},
	}
	if most := v.consumer.MaxLicenses; most != nil {
		c.Caption = "of a cap of " + count(int64(*most))
		parts = append(parts, part{"room under today's cap", "pale", func(d *drift.Day) float64 { return float64(*most - d.Peak) }})
	}
	if c.Caption += ", as counted on " + last.Date.Format(time.DateOnly); len(counted) == 0 {
		c.Figure, c.Caption = "–", "not counted yet"
	}
	return render(v, "home_outside", v.consumer.Name, struct {
		Chart chart
		Drift history
	}{bars(c, days, whole, parts...), changes})
}

// drift returns the latest changes that were made at the provider, and not through Keyward.
func (d dashboard) drift(v *visit) (all history, err error) {
	var rows []event.Event
	for _, kind := range []event.Type{event.LicenseAppeared, event.LicenseChanged, event.LicenseVanished} {
		if all, err = d.history(v, event.Query{Type: kind, Limit: homeRows}); err != nil {
			return all, err
		}
		rows = append(rows, all.Rows...)
	}
	slices.SortStableFunc(rows, func(a, b event.Event) int { return b.CreatedAt.Compare(a.CreatedAt) })
	all.Rows, all.Next = rows[:min(len(rows), homeRows)], ""
	return all, nil
}
