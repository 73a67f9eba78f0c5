package dashboard

import (
	"fmt"
	"math"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"keyward/internal/observe/requestlog"
)

// chart is drawn in a box of Width steps by 100, which CSS stretches to fit.
type chart struct {
	Title, Figure, Caption string
	// Top labels the upper edge, and Times the left, middle and right.
	Top    string
	Times  [3]string
	Width  int
	Shapes []shape
	Empty  bool
}

// shape is one series. Class gives it its colour.
type shape struct {
	Name, Class, Path string
	Line              bool
}

type series struct {
	name, class string
	value       func(*requestlog.Sum) float64
}

func charts(steps []requestlog.Sum, total *requestlog.Sum, start time.Time, step time.Duration) []chart {
	type sum = *requestlog.Sum
	perMinute := func(n int64) float64 { return float64(n) / step.Minutes() }
	rate := func(v float64) string { return message.NewPrinter(language.English).Sprintf("%.6g/min", v) }
	duration := func(v float64) string { return span(time.Duration(v)) }
	percentile := func(p float64) func(sum) float64 { return func(s sum) float64 { return float64(s.Percentile(p)) } }
	perRequest := func(s sum, d time.Duration) float64 { return float64(d) / float64(max(s.Requests, 1)) }
	ofReads := func(s sum, n int64) float64 { return 100 * float64(n) / float64(max(s.CacheReads(), 1)) }

	all := []chart{
		bars(chart{Title: "Traffic", Figure: count(total.Requests), Caption: "requests"}, steps, rate,
			series{"succeeded", "blue", func(s sum) float64 { return perMinute(s.Requests - s.Refused - s.Errors()) }},
			series{"refused (4xx)", "grey", func(s sum) float64 { return perMinute(s.Refused) }},
			series{"failed (5xx)", "red", func(s sum) float64 { return perMinute(s.Errors()) }}),
		bars(chart{Title: "Errors, by whose fault", Figure: share(total.Errors(), total.Requests), Caption: "of requests"}, steps, rate,
			series{"Keyward", "red", func(s sum) float64 { return perMinute(s.OwnErrors) }},
			series{"Postgres", "violet", func(s sum) float64 { return perMinute(s.PostgresErrors) }},
			series{"provider", "amber", func(s sum) float64 { return perMinute(s.ProviderErrors) }}),
		lines(chart{Title: "Latency", Figure: span(total.Percentile(99)), Caption: "at p99"}, steps, duration,
			series{"p50", "green", percentile(50)}, series{"p95", "blue", percentile(95)}, series{"p99", "violet", percentile(99)}),
		bars(chart{Title: "Time of a mean request", Figure: share(int64(total.Provider), int64(total.Duration)), Caption: "in the provider"}, steps, duration,
			series{"Keyward and its stores", "blue", func(s sum) float64 { return perRequest(s, max(s.Duration-s.Provider, 0)) }},
			series{"provider", "amber", func(s sum) float64 { return perRequest(s, s.Provider) }}),
		bars(chart{Title: "List cache", Figure: share(total.CacheHits, total.CacheReads()), Caption: "hit rate"}, steps,
			func(v float64) string { return fmt.Sprintf("%.0f%%", v) },
			series{"hit", "green", func(s sum) float64 { return ofReads(s, s.CacheHits) }},
			series{"stale", "amber", func(s sum) float64 { return ofReads(s, s.CacheStale) }},
			series{"miss", "grey", func(s sum) float64 { return ofReads(s, s.CacheMisses) }}),
	}
	for i := range all {
		at := func(n int) string { return start.Add(time.Duration(n) * step).UTC().Format("15:04") }
		all[i].Width, all[i].Times = len(steps), [3]string{at(0), at(len(steps) / 2), "now"}
	}
	return all
}

// scale sets the chart's upper edge to a round number, and returns the function
// from a value to its height on the page.
func (c *chart) scale(highest float64, label func(float64) string) func(float64) float64 {
	top := 1.0
	if c.Empty = highest == 0; !c.Empty {
		unit := math.Pow(10, math.Floor(math.Log10(highest)))
		top = math.Ceil(highest/unit-1e-9) * unit
		c.Top = label(top)
	}
	return func(v float64) float64 { return 100 - 100*v/top }
}

// bars stacks the series, the first at the bottom.
func bars(c chart, steps []requestlog.Sum, label func(float64) string, all ...series) chart {
	var highest float64
	for i := range steps {
		var stack float64
		for _, s := range all {
			stack += s.value(&steps[i])
		}
		highest = max(highest, stack)
	}
	y, below := c.scale(highest, label), make([]float64, len(steps))
	for _, s := range all {
		var path strings.Builder
		for i := range steps {
			if v := s.value(&steps[i]); v > 0 {
				fmt.Fprintf(&path, "M%d.1 %.2fV%.2fh.8V%.2fz", i, y(below[i]), y(below[i]+v), y(below[i]))
				below[i] += v
			}
		}
		c.Shapes = append(c.Shapes, shape{Name: s.name, Class: s.class, Path: path.String()})
	}
	return c
}

// lines leaves a gap where there were no requests.
func lines(c chart, steps []requestlog.Sum, label func(float64) string, all ...series) chart {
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
