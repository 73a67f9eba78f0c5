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
	pattern, err := regexp.Compile(partPattern(text))
	return Part{pattern}, err
}

// Pattern returns a regular expression that finds a text from a mail, or one of the first addresses and sites in it.
func Pattern(text string) string {
	p := pasted(text)
	patterns := []string{partPattern(text)}
	values := p.emails()
	if len(p.words()) > 1 { // The pattern has a lone site already.
		values = append(values, p.sites()...)
	}
	const maxValues = 3 // Each makes the expression slower.
	for _, value := range pick(maxValues, values) {
		patterns = append(patterns, field.Pattern(value))
	}
	return strings.Join(patterns, "|")
}

// partPattern is field.Pattern for a text that may be stored in another form: a URL, a domain, or "Lovelace, Ada".
func partPattern(text string) string {
	pattern := field.Pattern(text)
	if host, err := Host(text); err == nil && !strings.Contains(text, "@") && Site(host) != strings.ToLower(text) {
		pattern += "|" + field.Pattern(Site(host))
	}
	if family, given, ok := strings.Cut(text, ", "); ok {
		pattern += "|" + field.Pattern(given+" "+family)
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
