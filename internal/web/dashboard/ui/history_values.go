package ui

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"keyward/internal/event"
)

const (
	// maxValueShown is how many characters of an old or a new value a row shows. The API has the rest.
	maxValueShown = 120
	// maxConsumersShown is how many of a breaker's consumers a row names.
	maxConsumersShown = 5
)

var openingCauses = map[event.Cause]string{
	event.Unreachable: "no connection could be made", event.NoAnswer: "calls got no answer",
	event.FailureRate: "too many calls failed", event.SlowRate: "too many calls were slow",
}

// changeNotes describes each field's old and new value. For an event without values, it only names the fields.
func changeNotes(d event.Details) (notes []string) {
	for _, name := range d.Fields() {
		if len(d.Changed) == 0 && d.After[name].Kind() != '"' {
			continue // The sentence of a suspension or a switch already tells its flag.
		}
		before, known := d.Before[name]
		before, after := differingMembers(before, d.After[name])
		if known {
			notes = append(notes, fmt.Sprintf("changed %s from %s to %s", words(name), valueInWords(before), valueInWords(after)))
		} else {
			notes = append(notes, fmt.Sprintf("changed %s to %s", words(name), valueInWords(after)))
		}
	}
	if len(notes) == 0 && len(d.Changed) > 0 {
		return []string{"changed " + words(strings.Join(d.Changed, ", "))}
	}
	return notes
}

// differingMembers drops the members that two objects share, so that a small change
// to a large object is not cut off. Other values come back as they are.
func differingMembers(before, after jsontext.Value) (jsontext.Value, jsontext.Value) {
	var old, current event.Values
	if json.Unmarshal(before, &old) != nil || json.Unmarshal(after, &current) != nil {
		return before, after
	}
	shared := false
	for name, value := range old {
		if bytes.Equal(value, current[name]) {
			shared = true
			delete(old, name)
			delete(current, name)
		}
	}
	if !shared {
		return before, after
	}
	return partOfObject(old), partOfObject(current)
}

// partOfObject writes members with an ellipsis for those that were left out.
func partOfObject(members event.Values) jsontext.Value {
	if len(members) == 0 {
		return jsontext.Value("{…}")
	}
	encoded, _ := members.MarshalJSON() // The members were just decoded.
	return slices.Concat([]byte("{…,"), encoded[1:])
}

func valueInWords(value jsontext.Value) string {
	var moment time.Time
	var text string
	switch {
	case value.Kind() == 'n':
		return "none"
	case json.Unmarshal(value, &moment) == nil:
		return Timestamp(moment)
	case json.Unmarshal(value, &text) == nil:
		return "“" + shortValue(text) + "”"
	}
	return shortValue(string(value))
}

func shortValue(text string) string {
	if short := fmt.Sprintf("%.*s", maxValueShown, text); short != text {
		return short + "…"
	}
	return text
}

// consumerNames names the first consumers of a breaker, and counts the rest.
func consumerNames(d event.Details) string {
	var names []string
	for _, c := range d.Consumers[:min(len(d.Consumers), maxConsumersShown)] {
		names = append(names, c.Name)
	}
	list := strings.Join(names, ", ")
	if more := d.ConsumerCount - len(names); more > 0 {
		return list + " and " + Count(int64(more)) + " more"
	}
	return list
}
