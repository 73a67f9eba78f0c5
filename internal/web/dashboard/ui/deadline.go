package ui

import (
	"errors"
	"strings"
	"time"
)

// A control of the type "deadline" asks when something ends. It has an input for the day and an optional one
// for the time. Both have the control's name, so its value is the two with a space between them.

const deadlineLayout = time.DateOnly + " 15:04"

var errDeadline = errors.New("must be a day, such as 2030-01-31, with or without a time")

// ParseDeadline reads a day and a time in UTC. A day alone lasts to its end, as it does in an imported file.
func ParseDeadline(typed string) (time.Time, error) {
	if day, err := time.Parse(time.DateOnly, typed); err == nil {
		end := day.AddDate(0, 0, 1)
		if end.Year() > 9999 { // JSON has no later year.
			end = end.Add(-time.Second)
		}
		return end, nil
	}
	at, err := time.Parse(deadlineLayout, strings.Replace(typed, "T", " ", 1))
	if err != nil {
		return at, errDeadline
	}
	return at, nil
}

// deadlineText writes midnight as the day that it ends, so that a day which is typed in its place is whole too.
func deadlineText(at *time.Time) string {
	switch {
	case at == nil:
		return ""
	case at.Equal(at.Truncate(24 * time.Hour)):
		return at.UTC().AddDate(0, 0, -1).Format(time.DateOnly)
	}
	return at.UTC().Format(deadlineLayout)
}

// Day returns the day in a deadline's value, or "".
func (c Control) Day() string { return c.partWith("-") }

// Clock returns the time in a deadline's value, or "".
func (c Control) Clock() string { return c.partWith(":") }

func (c Control) partWith(separator string) string {
	for part := range strings.FieldsSeq(c.Value) {
		if strings.Contains(part, separator) {
			return part
		}
	}
	return ""
}
