package seller

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"keyward/internal/field"
	"keyward/internal/license"
	"keyward/internal/web/dashboard/ui"
)

// A form shows entitlements, meters and metadata as text. Each function in this file
// that writes such text has a parse function that reads it back.

// linesText writes a map as sorted lines of the form "name = value".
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
	// notOneName matches a line without "=" that looks like a list, or like a name and a value.
	notOneName = regexp.MustCompile(`(?i)[,;\t]|:\s|[:\s](\d+|true|false|yes|no|on|off)$`)
	// groupedNumber matches a number such as 1,000, which means different things in different countries.
	groupedNumber = regexp.MustCompile(`^-?\d+([,' ]\d+)+(\.\d+)?$`)
)

// parseLines reads lines of the form "name = value".
func parseLines[V any](typed string, parse func(string) (V, error)) (map[string]V, error) {
	values := map[string]V{}
	for line := range strings.Lines(typed) {
		line = field.Trim(line)
		if line == "" {
			continue
		}
		name, value, paired := strings.Cut(line, "=")
		if !paired && notOneName.MatchString(line) {
			return nil, fmt.Errorf("the line %.60q must be one name, or name = value", line)
		}
		if quoted, err := strconv.QuotedPrefix(line); err == nil {
			name, _ = strconv.Unquote(quoted)
			value = strings.TrimPrefix(field.Trim(line[len(quoted):]), "=")
		}
		if strings.HasSuffix(line, "=") && field.Trim(value) == "" {
			return nil, fmt.Errorf("the line %.60q has no value after the =", line)
		}
		name = field.Trim(name)
		if _, twice := values[name]; twice {
			return nil, fmt.Errorf("names %.40q twice", name)
		}
		parsed, err := parse(field.Trim(value))
		if err != nil {
			return nil, fmt.Errorf("the line %.60q %w", line, err)
		}
		values[name] = parsed
	}
	return values, nil
}

func entitlementsText(e license.Entitlements) string { return linesText(e, jsontext.Value.String) }

// parseEntitlements reads a name without a value as true. Text needs no quotes.
func parseEntitlements(typed string) (license.Entitlements, error) {
	return parseLines(typed, func(value string) (jsontext.Value, error) {
		switch strings.ToLower(value) {
		case "", "true", "yes", "on", "enabled":
			return jsontext.Value("true"), nil
		case "false", "no", "off", "disabled", "none":
			return jsontext.Value("false"), nil
		}
		if groupedNumber.MatchString(value) {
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
		return strings.TrimSuffix(ui.LimitText(m.Limit)+" / "+string(m.Resets), " / ")
	})
}

func parseMeters(typed string) (license.Meters, error) {
	return parseLines(typed, func(value string) (license.Meter, error) {
		amount, resets, _ := strings.Cut(value, "/")
		limit, err := ui.ParseNumber(field.Trim(amount))
		if err != nil {
			err = errors.New("must be like api_calls = 1000 / month")
		}
		return license.Meter{Limit: &limit, Resets: license.Resets(strings.ToLower(field.Trim(resets)))}, err
	})
}

// maxIndented keeps metadata small enough for a form to send it back: encoding can triple it, and a body has 64 KiB.
const maxIndented = 16 << 10

// metadataText returns metadata as indented JSON. Indentation grows with the square of the depth,
// and stored metadata may be deeper than a write allows, so deep or large metadata stays on one line.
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
