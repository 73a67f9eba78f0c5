package operator

import (
	"fmt"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"keyward/internal/observe/requestlog"
	"keyward/internal/web/dashboard/ui"
)

func charts(steps []requestlog.Sum, total *requestlog.Sum, start time.Time, step time.Duration) []ui.Chart {
	type sum = *requestlog.Sum
	type part = ui.Series[requestlog.Sum]
	perMinute := func(n int64) float64 { return float64(n) / step.Minutes() }
	rate := func(v float64) string { return message.NewPrinter(language.English).Sprintf("%.6g/min", v) }
	duration := func(v float64) string { return ui.Duration(time.Duration(v)) }
	percentile := func(p float64) func(sum) float64 { return func(s sum) float64 { return float64(s.Percentile(p)) } }
	perRequest := func(s sum, d time.Duration) float64 { return float64(d) / float64(max(s.Requests, 1)) }
	ofReads := func(s sum, n int64) float64 { return 100 * float64(n) / float64(max(s.CacheReads(), 1)) }

	all := []ui.Chart{
		ui.Bars(ui.Chart{Title: "Traffic", Figure: ui.Count(total.Requests), Caption: "requests"}, steps, rate,
			part{Name: "succeeded", Class: "blue", Value: func(s sum) float64 { return perMinute(s.Requests - s.Refused - s.Errors()) }},
			part{Name: "refused (4xx)", Class: "grey", Value: func(s sum) float64 { return perMinute(s.Refused) }},
			part{Name: "failed (5xx)", Class: "red", Value: func(s sum) float64 { return perMinute(s.Errors()) }}),
		ui.Bars(ui.Chart{Title: "Errors, by whose fault", Figure: ui.Percentage(total.Errors(), total.Requests), Caption: "of requests"}, steps, rate,
			part{Name: "Keyward", Class: "red", Value: func(s sum) float64 { return perMinute(s.OwnErrors) }},
			part{Name: "Postgres", Class: "violet", Value: func(s sum) float64 { return perMinute(s.PostgresErrors) }},
			part{Name: "provider", Class: "amber", Value: func(s sum) float64 { return perMinute(s.ProviderErrors) }},
			part{Name: "a consumer's provider token", Class: "blue", Value: func(s sum) float64 { return perMinute(s.TokenErrors) }},
			part{Name: "a hold, or Keyward's limits", Class: "grey", Value: func(s sum) float64 { return perMinute(s.Withheld) }}),
		lines(ui.Chart{Title: "Latency", Figure: ui.Duration(total.Percentile(99)), Caption: "at p99"}, steps, duration,
			part{Name: "p50", Class: "green", Value: percentile(50)}, part{Name: "p95", Class: "blue", Value: percentile(95)}, part{Name: "p99", Class: "violet", Value: percentile(99)}),
		ui.Bars(ui.Chart{Title: "Time of a mean request", Figure: ui.Percentage(int64(total.Provider), int64(total.Duration)), Caption: "in the provider"}, steps, duration,
			part{Name: "Keyward and its stores", Class: "blue", Value: func(s sum) float64 { return perRequest(s, max(s.Duration-s.Provider, 0)) }},
			part{Name: "provider", Class: "amber", Value: func(s sum) float64 { return perRequest(s, s.Provider) }}),
		ui.Bars(ui.Chart{Title: "List cache", Figure: ui.Percentage(total.CacheHits, total.CacheReads()), Caption: "hit rate"}, steps,
			func(v float64) string { return fmt.Sprintf("%.0f%%", v) },
			part{Name: "hit", Class: "green", Value: func(s sum) float64 { return ofReads(s, s.CacheHits) }},
			part{Name: "stale", Class: "amber", Value: func(s sum) float64 { return ofReads(s, s.CacheStale) }},
			part{Name: "miss", Class: "grey", Value: func(s sum) float64 { return ofReads(s, s.CacheMisses) }}),
	}
	for i := range all {
		at := func(n int) string { return start.Add(time.Duration(n) * step).UTC().Format("15:04 MST") }
		all[i].Width = len(steps)
		all[i].Times = [3]string{at(0), at(len(steps) / 2), "now"}
	}
	return all
}

// lines adds the series to a chart as lines, with a gap where there were no requests.
func lines(c ui.Chart, steps []requestlog.Sum, label func(float64) string, all ...ui.Series[requestlog.Sum]) ui.Chart {
	var highest float64
	for i := range steps {
		for _, s := range all {
			highest = max(highest, s.Value(&steps[i]))
		}
	}
	y := c.Scale(highest, label)
	for _, s := range all {
		var path strings.Builder
		for i := range steps {
			switch {
			case steps[i].Requests == 0:
			case i == 0 || steps[i-1].Requests == 0:
				fmt.Fprintf(&path, "M%d.1 %.2fh.4", i, y(s.Value(&steps[i])))
			default:
				fmt.Fprintf(&path, "L%d.5 %.2f", i, y(s.Value(&steps[i])))
			}
		}
		c.Shapes = append(c.Shapes, ui.Shape{Name: s.Name, Class: s.Class, Path: path.String(), Line: true})
	}
	return c
}
