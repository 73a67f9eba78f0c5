package dashboard

import (
	"fmt"
	"html/template"
	"strings"
	"time"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"keyward/internal/consumer"
	"keyward/internal/event"
)

var formats = template.FuncMap{
	"capital":    capital,
	"count":      count,
	"span":       span,
	"share":      share,
	"when":       func(t time.Time) string { return t.UTC().Format(time.DateTime) },
	"join":       strings.Join,
	"words":      func(name string) string { return strings.ReplaceAll(name, "_", " ") },
	"list":       func(items ...string) []string { return items },
	"abilities":  consumer.AllAbilities,
	"eventTypes": event.Types,
}

func capital(name string) string { return cases.Title(language.English).String(name) }

func count(n int64) string { return message.NewPrinter(language.English).Sprint(n) }

func span(d time.Duration) string {
	ms := float64(d) / float64(time.Millisecond)
	switch {
	case d == 0:
		return "–"
	case ms < 10:
		return fmt.Sprintf("%.1f ms", ms)
	case ms < 1000:
		return fmt.Sprintf("%.0f ms", ms)
	case d < 2*time.Minute:
		return fmt.Sprintf("%.1f s", d.Seconds())
	case d < 2*time.Hour:
		return fmt.Sprintf("%.0f min", d.Minutes())
	}
	return fmt.Sprintf("%.0f h", d.Hours())
}

func share(part, whole int64) string {
	if whole == 0 {
		return "–"
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", 100*float64(part)/float64(whole)), ".0") + "%"
}
