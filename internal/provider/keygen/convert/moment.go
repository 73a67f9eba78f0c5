package convert

import (
	"regexp"
	"time"
)

// Moment is a time that a person chose. Keygen takes a year beyond 9999, which RFC 3339 cannot express and
// which must not make the whole list unreadable. Such a time becomes the last that can be expressed.
type Moment time.Time

var distantYear = regexp.MustCompile(`^\+?\d{5,}-`)

// UnmarshalText implements encoding.TextUnmarshaler.
func (m *Moment) UnmarshalText(text []byte) error {
	if distantYear.Match(text) {
		text = []byte("9999-12-31T23:59:59Z")
	}
	at, err := time.Parse(time.RFC3339, string(text))
	*m = Moment(at.UTC())
	return err
}
