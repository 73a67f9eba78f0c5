package field

import (
	"cmp"
	"errors"
	"regexp"
	"strings"
	"time"
)

// ErrTime is the fault of anything that does not name one instant.
var ErrTime = errors.New("must be a date with its time and zone, such as 2030-01-31T12:00:00Z; without them it could mean several instants")

// instant is RFC 3339, and what strftime, Postgres, Ruby and ISO 8601 make of it.
var instant = regexp.MustCompile(`^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d)(:\d\d(?:[.,]\d+)?)? ?(?:Z|UTC|GMT|([+-]\d\d):?(\d\d)?(?: UTC)?)$`)

// Time returns an instant in UTC, as precise as Postgres keeps it, and within the
// years that an answer can spell.
func Time(s string) (time.Time, error) {
	part := instant.FindStringSubmatch(strings.ToUpper(Trim(s)))
	if part == nil {
		return time.Time{}, ErrTime
	}
	t, err := time.Parse(time.RFC3339, part[1]+"T"+part[2]+cmp.Or(part[3], ":00")+cmp.Or(part[4], "+00")+":"+cmp.Or(part[5], "00"))
	if t = t.UTC().Truncate(time.Microsecond); err != nil || t.Year() < 1 || t.Year() > 9999 {
		return time.Time{}, ErrTime
	}
	return t, nil
}
