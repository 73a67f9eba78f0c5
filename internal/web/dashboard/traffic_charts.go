package dashboard

import (
	"fmt"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"keyward/internal/observe/requestlog"
)

func charts(steps []requestlog.Sum, total *requestlog.Sum, start time.Time, step time.Duration) []chart {
	type sum = *requestlog.Sum
	type part = series[requestlog.Sum]
	perMinute := func(n int64) float64 { return float64(n) / step.Minutes() }
	rate := func(v float64) string { return message.NewPrinter(language.English).Sprintf("%.6g/min", v) }
	duration := func(v float64) string { return span(time.Duration(v)) }
	percentile := func(p float64) func(sum) float64 { return func(s sum) float64 { return float64(s.Percentile(p)) } }
	perRequest := func(s sum, d time.Duration) float64 { return float64(d) / float64(max(s.Requests, 1)) }
	ofReads := func(s sum, n int64) float64 { return 100 * float64(n) / float64(max(s.CacheReads(), 1)) }

	all := []chart{
		bars(chart{Title: "Traffic", Figure: count(total.Requests), Caption: "requests"}, steps, rate,
			part{"succeeded", "blue", func(s sum) float64 { return perMinute(s.Requests - s.Refused - s.Errors()) }},
			part{"refused (4xx)", "grey", func(s sum) float64 { return perMinute(s.Refused) }},
			part{"failed (5xx)", "red", func(s sum) float64 { return perMinute(s.Errors()) }}),
		bars(chart{Title: "Errors, by whose fault", Figure: share(total.Errors(), total.Requests), Caption: "of requests"}, steps, rate,
			part{"Keyward", "red", func(s sum) float64 { return perMinute(s.OwnErrors) }},
			part{"Postgres", "violet", func(s sum) float64 { return perMinute(s.PostgresErrors) }},
			part{"provider", "amber", func(s sum) float64 { return perMinute(s.ProviderErrors) }},
			part{"a consumer's provider token", "blue", func(s sum) float64 { return perMinute(s.TokenErrors) }},
			part{"a hold, or Keyward's limits", "grey", func(s sum) float64 { return perMinute(s.Withheld) }}),
		lines(chart{Title: "Latency", Figure: span(total.Percentile(99)), Caption: "at p99"}, steps, duration,
			part{"p50", "green", percentile(50)}, part{"p95", "blue", percentile(95)}, part{"p99", "violet", percentile(99)}),
		bars(chart{Title: "Time of a mean request", Figure: share(int64(total.Provider), int64(total.Duration)), Caption: "in the provider"}, steps, duration,
			part{"Keyward and its stores", "blue", func(s sum) float64 { return perRequest(s, max(s.Duration-s.Provider, 0)) }},
			part{"provider", "amber", func(s sum) float64 { return perRequest(s, s.Provider) }}),
		bars(chart{Title: "List cache", Figure: share(total.CacheHits, total.CacheReads()), Caption: "hit rate"}, steps,
			func(v float64) string { return fmt.Sprintf("%.0f%%", v) },
			part{"hit", "green", func(s sum) float64 { return ofReads(s, s.CacheHits) }},
			part{"stale", "amber", func(s sum) float64 { return ofReads(s, s.CacheStale) }},
			part{"miss", "grey", func(s sum) float64 { return ofReads(s, s.CacheMisses) }}),
	}
	for i := range all {
		at := func(n int) string { return start.Add(time.Duration(n) * step).UTC().Format("15:04 MST") }
		all[i].Width, all[i].Times = len(steps), [3]string{at(0), at(len(steps) / 2), "now"}
	}
	return all
}

// lines leaves a gap where there were no requests.
func lines(c chart, steps []requestlog.Sum, label func(float64) string, all ...series[requestlog.Sum]) chart {
	var highest float64
	for i := range steps {
		for _, s := range all {
			highest = max(highest, s.value(&steps[i]))
		}
	}
	y := c.scale(highest, label)
	for _, s := range all {
		var path strings.Builder
		for i := range steps {
			switch {
			case steps[i].Requests == 0:
			case i == 0 || steps[i-1].Requests == 0:
				fmt.Fprintf(&path, "M%d.1 %.2fh.4", i, y(s.value(&steps[i])))
			default:
				fmt.Fprintf(&path, "L%d.5 %.2f", i, y(s.value(&steps[i])))
			}
		}
		c.Shapes = append(c.Shapes, shape{Name: s.name, Class: s.class, Path: path.String(), Line: true})
	}
	return c
}
