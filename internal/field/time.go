package field

import (
	"cmp"
	"errors"
	"regexp"
	"strings"
	"time"
)

// ErrTime is the error for text that does not name exactly one instant.
var ErrTime = errors.New("must be a date with its time and zone, such as 2030-01-31T12:00:00Z; without them it could mean several instants")

// instant matches RFC 3339, and the variants that strftime, Postgres, Ruby and ISO 8601 produce.
// Its groups are the date, the hours and minutes, the seconds, the zone's hours and the zone's
// minutes.
var instant = regexp.MustCompile(`^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d)(:\d\d(?:[.,]\d+)?)? ?(?:Z|UTC|GMT|([+-]\d\d):?(\d\d)?(?: UTC)?)$`)

// Time parses an instant. It returns the time in UTC, cut to the microseconds that Postgres stores.
// The year must be from 1 to 9999, so that the time can be written as RFC 3339.
func Time(s string) (time.Time, error) {
	part := instant.FindStringSubmatch(strings.ToUpper(Trim(s)))
	if part == nil {
		return time.Time{}, ErrTime
	}
	t, err := time.Parse(time.RFC3339, part[1]+"T"+part[2]+cmp.Or(part[3], ":00")+cmp.Or(part[4], "+00")+":"+cmp.Or(part[5], "00"))
	t = t.UTC().Truncate(time.Microsecond)
	if err != nil || t.Year() < 1 || t.Year() > 9999 {
		return time.Time{}, ErrTime
	}
	return t, nil
}
