package dashboard

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"keyward/internal/field"
	"keyward/internal/license"
)

// Each function here that writes a term for a form has one that reads it back.

func checkText(on bool) string {
	if on {
		return "on"
	}
	return ""
}

func limitText(n *int) string {
	if n == nil {
		return ""
	}
	return strconv.Itoa(*n)
}

func momentText(at *time.Time) string {
	if at == nil {
		return ""
	}
	return at.UTC().Format(momentLayout)
}

var (
	periodUnits = map[string]string{
		"year": "P%dY", "month": "P%dM", "week": "P%dW", "day": "P%dD", "hour": "PT%dH", "minute": "PT%dM", "second": "PT%dS",
	}
	periodInWords = regexp.MustCompile(`^(\d{1,9})\s*([a-z]+?)s?$`)
)

// periodText leaves a period of several units in ISO 8601.
func periodText(p license.Period) string {
	n, _ := strconv.Atoi(strings.Trim(string(p), "PTYMWDHS"))
	for unit, form := range periodUnits {
		if fmt.Sprintf(form, n) == string(p) {
			return strings.ReplaceAll(several(n, unit), ",", "")
		}
	}
	return string(p)
}

// parsePeriod leaves what is not in words for the use case to judge.
func parsePeriod(typed string) (license.Period, error) {
	if m := periodInWords.FindStringSubmatch(strings.ToLower(typed)); m != nil && periodUnits[m[2]] != "" {
		n, err := strconv.Atoi(m[1])
		return license.Period(fmt.Sprintf(periodUnits[m[2]], n)), err
	}
	return license.Period(typed), nil
}

func linesText[V any](values map[string]V, text func(V) string) string {
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		shown := name
		if strings.ContainsAny(name, `="`) {
			shown = strconv.Quote(name)
		}
		lines = append(lines, shown+" = "+text(values[name]))
	}
	return strings.Join(lines, "\n")
}

var (
	// twoThings is a line that is more likely a list, or a name and a value, than one name.
	twoThings = regexp.MustCompile(`(?i)[,;\t]|:\s|[:\s](\d+|true|false|yes|no|on|off)$`)
	// grouped is a number whose separators mean different things in different countries.
	grouped = regexp.MustCompile(`^-?\d+([,' ]\d+)+(\.\d+)?$`)
)

// parseLines reads lines of the form "name = value".
func parseLines[V any](typed string, parse func(string) (V, error)) (map[string]V, error) {
	values := map[string]V{}
	for line := range strings.Lines(typed) {
		if line = field.Trim(line); line == "" {
			continue
		}
		name, value, paired := strings.Cut(line, "=")
		if !paired && twoThings.MatchString(line) {
			return nil, fmt.Errorf("the line %.60q must be one name, or name = value", line)
		}
		if quoted, err := strconv.QuotedPrefix(line); err == nil {
			name, _ = strconv.Unquote(quoted)
			value = strings.TrimPrefix(field.Trim(line[len(quoted):]), "=")
		}
		name = field.Trim(name)
		if _, twice := values[name]; twice {
			return nil, fmt.Errorf("names %.40q twice", name)
		}
		var err error
		if values[name], err = parse(field.Trim(value)); err != nil {
			return nil, fmt.Errorf("the line %.60q %w", line, err)
		}
	}
	return values, nil
}

func entitlementsText(e license.Entitlements) string { return linesText(e, jsontext.Value.String) }

// parseEntitlements takes a name alone for true, and text without its quotes.
func parseEntitlements(typed string) (license.Entitlements, error) {
	return parseLines(typed, func(value string) (jsontext.Value, error) {
		switch strings.ToLower(value) {
		case "", "true", "yes", "on", "enabled":
			return jsontext.Value("true"), nil
		case "false", "no", "off", "disabled", "none":
			return jsontext.Value("false"), nil
		}
		if grouped.MatchString(value) {
			return nil, errors.New("must have a number without separators, or text in quotes")
		}
		if v := jsontext.Value(value); v.IsValid() {
			return v, nil
		}
		return jsontext.AppendQuote(nil, value)
	})
}

func metersText(meters license.Meters) string {
	return linesText(meters, func(m license.Meter) string {
		return strings.TrimSuffix(limitText(m.Limit)+" / "+string(m.Resets), " / ")
	})
}

func parseMeters(typed string) (license.Meters, error) {
	return parseLines(typed, func(value string) (license.Meter, error) {
		amount, resets, _ := strings.Cut(value, "/")
		limit, err := parseNumber(field.Trim(amount))
		if err != nil {
			err = errors.New("must be like api_calls = 1000 / month")
		}
		return license.Meter{Limit: &limit, Resets: license.Resets(strings.ToLower(field.Trim(resets)))}, err
	})
}

// maxIndented keeps metadata small enough for a form to send it back: encoding can triple it, and a body has 64 KiB.
const maxIndented = 16 << 10

// metadataText leaves deep or large metadata as it is stored, on one line. Indentation grows
// with the square of the depth, and stored metadata may be deeper than a write allows.
func metadataText(metadata jsontext.Value) string {
	if string(metadata) == "{}" {
		return ""
	}
	text := metadata.Clone()
	if field.TooDeep(text) || text.Indent(jsontext.WithIndent("  ")) != nil || len(text) > maxIndented {
		return string(metadata)
	}
	return string(text)
}

func parseMetadata(typed string) (jsontext.Value, error) {
	if typed == "" {
		return nil, nil
	}
	if v := jsontext.Value(typed); v.IsValid() {
		return v, nil
	}
	if field.TooDeep(jsontext.Value(typed)) { // the decoder gives up on nesting that is far past the limit
		return nil, field.ErrNesting
	}
	return nil, errors.New(`must be a JSON object, such as {"tier": "gold"}`)
}
