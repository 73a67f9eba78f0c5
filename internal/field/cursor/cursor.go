// Package cursor marks a place in a list, so that paging neither skips nor
// repeats a row while others are added.
package cursor

import (
	"encoding/base64"
	"strconv"
	"strings"
	"time"

	"keyward/internal/fault"
	"keyward/internal/field"
)

// ErrInvalid is the answer to a cursor that Keyward did not hand out.
var ErrInvalid = fault.Invalid("cursor", "must be the meta.next_cursor of an earlier page of this list")

// Cursor is the sort key of the last row seen. The zero Cursor is the start of
// a list or, as a page's successor, its end.
type Cursor struct {
	Micros int64
	ID     string
}

// At returns the cursor of a row that sorts by time, then by id.
func At(t time.Time, id string) Cursor { return Cursor{Micros: t.UnixMicro(), ID: id} }

// Time returns the time that the row sorts by.
func (c Cursor) Time() time.Time { return time.UnixMicro(c.Micros) }

// IsZero reports whether c marks no row.
func (c Cursor) IsZero() bool { return c == Cursor{} }

func (c Cursor) String() string {
	return base64.RawURLEncoding.EncodeToString([]byte(strconv.FormatInt(c.Micros, 10) + "." + c.ID))
}

// Parse reverses String. An empty string is the zero Cursor.
func Parse(s string) (Cursor, error) {
	if s == "" {
		return Cursor{}, nil
	}
	raw, _ := base64.RawURLEncoding.DecodeString(s)
	micros, id, _ := strings.Cut(string(raw), ".")
	c := Cursor{ID: id}
	c.Micros, _ = strconv.ParseInt(micros, 10, 64)
	// Whatever went wrong above, the result does not spell s again.
	if year := c.Time().UTC().Year(); c.String() != s || id == "" || !field.Visible(id) || year < 0 || year > 9999 {
		return Cursor{}, ErrInvalid
	}
	return c, nil
}

// Page is one page of a list.
type Page[T any] struct {
	Items []T
	Next  Cursor
}

// Cut makes a page from up to limit+1 rows. The extra row only shows that
// there is a next page.
func Cut[T any](rows []T, limit int, key func(T) Cursor) Page[T] {
	if len(rows) <= limit {
		return Page[T]{Items: rows}
	}
	return Page[T]{Items: rows[:limit], Next: key(rows[limit-1])}
}
