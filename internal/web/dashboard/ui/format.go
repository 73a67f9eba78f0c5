package ui

import (
	"fmt"
	"html/template"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

var formats = template.FuncMap{
	"capital":   Capitalize,
	"sentence":  sentence,
	"count":     Count,
	"number":    func(n int) string { return Count(int64(n)) },
	"several":   Plural,
	"span":      Duration,
	"share":     Percentage,
	"when":      Timestamp,
	"join":      strings.Join,
	"words":     words,
	"now":       time.Now,
	"actorKind": actorKind,
	"mask":      mask,
	"list":      func(items ...string) []string { return items },

	// These make and fill a form's controls.
	"hint":     withHint,
	"as":       withType,
	"among":    among,
	"labeled":  withLabels,
	"checked":  checkText,
	"limit":    LimitText,
	"deadline": deadlineText,
	"period":   PeriodText,
}

// Timestamp formats a time in UTC, to the second.
func Timestamp(t time.Time) string { return t.UTC().Format(time.DateTime) + " UTC" }

func words(name string) string { return strings.ReplaceAll(name, "_", " ") }

// sentence capitalizes a message and ends it with a full stop.
func sentence(message string) string {
	first, size := utf8.DecodeRuneInString(message)
	return string(unicode.ToUpper(first)) + strings.TrimSuffix(message[size:], ".") + "."
}

// Plural returns a count with its noun, such as "2 sites". The noun's plural must end in a plain s.
func Plural(n int, thing string) string {
	if n != 1 {
		thing += "s"
	}
	return Count(int64(n)) + " " + thing
}

// Capitalize starts each word with a capital letter.
func Capitalize(name string) string { return cases.Title(language.English).String(name) }

// Count formats a number with thousands separators.
func Count(n int64) string { return message.NewPrinter(language.English).Sprint(n) }

// Duration formats a duration in the unit that suits its size. Zero is a dash.
func Duration(d time.Duration) string {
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

// Percentage formats part as a share of whole. It never rounds to 0% or to 100%.
func Percentage(part, whole int64) string {
	percent := 100 * float64(part) / float64(max(whole, 1))
	switch {
	case whole == 0:
		return "–"
	case part > 0 && percent < 0.1:
		return "<0.1%"
	case part < whole && percent > 99.9:
		return ">99.9%"
	default:
		return strings.TrimSuffix(fmt.Sprintf("%.1f", percent), ".0") + "%"
	}
}

// mask shows the last four characters of a long secret, and nothing of a short secret.
func mask(secret string) string {
	if runes := []rune(secret); len(runes) >= 16 {
		return "••••" + string(runes[len(runes)-4:])
	}
	return "••••"
}
