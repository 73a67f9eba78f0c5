package httpapi

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/field/cursor"
)

const (
	defaultPerPage = 100
	maxPerPage     = 500
	maxPage        = 1_000_000
	// maxUnknown is how many unknown parameters an answer names.
	maxUnknown = 10
)

// query reads the parameters of a URL. It keeps its first fault, so a handler
// reads all that it takes and checks once.
type query struct {
	values url.Values
	known  []string
	err    error
}

func queryOf(r *http.Request) *query {
	if r.URL.RawQuery == "" {
		return &query{}
	}
	values, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return &query{err: fault.New(fault.MalformedRequest, "the query string is not URL-encoded")}
	}
	return &query{values: values}
}

func (q *query) refuse(err error) {
	if q.err == nil {
		q.err = err
	}
}

// check also refuses a parameter that was not read: a misspelt filter must not
// match everything. Names that start with _ are for busting caches.
func (q *query) check() error {
	faults := fault.Fields{}
	for name := range q.values {
		if len(faults) < maxUnknown && !strings.HasPrefix(name, "_") && !slices.Contains(q.known, name) {
			faults.Add(fmt.Sprintf("%.100s", strings.ToValidUTF8(name, "?")),
				"is not a query parameter of this route, which takes "+cmp.Or(strings.Join(q.known, ", "), "none"))
		}
	}
	return cmp.Or(faults.Err(), q.err)
}

// refuseQuery is for a route that takes no parameter.
func refuseQuery(r *http.Request) error {
	if r.URL.RawQuery == "" {
		return nil
	}
	return queryOf(r).check()
}

func (q *query) text(name string) string {
	if q.values == nil {
		return ""
	}
	q.known = append(q.known, name)
	value := q.values.Get(name)
	switch {
	case len(q.values[name]) > 1:
		q.refuse(fault.Invalid(name, "must be given once"))
	case !isText(value):
		q.refuse(fault.Invalid(name, "must be UTF-8 text"))
	}
	return field.Trim(value)
}

// filter is text that may be left out but not left empty. An empty one is most
// often a variable that was never set, and must not match everyone's licenses.
func (q *query) filter(name string) string {
	value := q.text(name)
	if value == "" && q.values.Has(name) {
		q.refuse(fault.Invalid(name, "must not be empty; leave it out to match all"))
	}
	return value
}

func (q *query) number(name string, fallback int) int {
	text := q.text(name)
	if text == "" {
		return fallback
	}
	n, err := strconv.Atoi(text)
	if err != nil && !errors.Is(err, strconv.ErrRange) {
		q.refuse(fault.Invalid(name, "must be a whole number"))
	}
	return n
}

// flag is false if it is left out. One that is there but empty is not taken for that.
func (q *query) flag(name string) bool {
	on, err := strconv.ParseBool(q.text(name))
	if err != nil && q.values.Has(name) {
		q.refuse(fault.Invalid(name, "must be true or false"))
	}
	return on
}

// time takes a space before the zone for the + that it was, before it went unescaped.
func (q *query) time(name string) *time.Time {
	text := q.filter(name)
	if text == "" {
		return nil
	}
	t, err := field.Time(text)
	if i := strings.LastIndexByte(text, ' '); err != nil && i >= 0 {
		t, err = field.Time(text[:i] + "+" + text[i+1:])
	}
	if err != nil {
		q.refuse(fault.Invalid(name, err.Error()))
	}
	return &t
}

// date is zero if it is left out. Of a time, it is the day in UTC.
func (q *query) date(name string) time.Time {
	text := q.text(name)
	day, err := time.Parse(time.DateOnly, text)
	if err != nil && text != "" {
		if day, err = field.Time(text); err != nil {
			q.refuse(fault.Invalid(name, "must be a date, such as 2030-01-31"))
		}
	}
	return day.Truncate(24 * time.Hour)
}

func (q *query) perPage() int { return min(max(q.number("per_page", defaultPerPage), 1), maxPerPage) }

func (q *query) cursor() cursor.Cursor {
	c, err := cursor.Parse(q.text("cursor"))
	q.refuse(err)
	return c
}

// page reads the place in a list that is paged by number.
func (q *query) page() pageMeta {
	return pageMeta{Page: min(max(q.number("page", 1), 1), maxPage), PerPage: q.perPage()}
}
