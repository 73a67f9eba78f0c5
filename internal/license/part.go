package license

import (
	"regexp"
	"slices"
	"strings"

	"keyward/internal/field"
)

// Part is a piece of a license's name, address, reference or domains, or of the label of one of its seats.
type Part struct{ pattern *regexp.Regexp }

// NewPart returns the Part that finds a text.
func NewPart(text string) (Part, error) {
	pattern, err := regexp.Compile(Pattern(text))
	return Part{pattern}, err
}

// Pattern is field.Pattern for a text that may be a URL or a domain, which is stored in another form.
func Pattern(text string) string {
	pattern := field.Pattern(text)
	if host, err := Host(text); err == nil && !strings.Contains(text, "@") && Site(host) != strings.ToLower(text) {
		pattern += "|" + field.Pattern(Site(host))
	}
	return pattern
}

// IsZero reports whether there is no part to look for.
func (p Part) IsZero() bool { return p.pattern == nil }

// Pattern returns the regular expression that finds the part.
func (p Part) Pattern() string { return p.pattern.String() }

// In names the field of a license that has the part, or returns "". It knows nothing of seats.
func (p Part) In(l License) string {
	has := func(text string) bool { return p.pattern.MatchString(field.Fold(text)) }
	t := l.TermsOrTags()
	switch {
	case has(l.Name):
		return "name"
	case has(t.Email):
		return "email"
	case has(t.Reference):
		return "reference"
	case slices.ContainsFunc(l.Domains, has):
		return "domain"
	}
	return ""
}
