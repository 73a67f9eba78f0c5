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

// query reads the parameters of a URL. It remembers the first error, so a handler can read all of its
// parameters and then call check once.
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

// check returns an error for the parameters that the handler did not read, or else the first error
// from reading. Without this, a misspelt filter would match everything. Names that start with _ are
// allowed, because clients add them to bypass caches.
func (q *query) check() error {
	faults := fault.Fields{}
	for name := range q.values {
		if len(faults) < maxUnknown && !strings.HasPrefix(name, "_") && !slices.Contains(q.known, name) {
			faults.Add(fmt.Sprintf("%.100s", strings.ToValidUTF8(name, "?")),
				"is not a query parameter of this route, which takes "+cmp.Or(strings.Join(q.known, ", "), "none"))
		}
	}
	if err := faults.Err(); err != nil {
		return err
	}
	return q.err
}

// refuseQuery checks the query of a route that takes no parameters.
func refuseQuery(r *http.Request) error {
	if r.URL.RawQuery == "" {
		return nil
	}
	return queryOf(r).check()
}

// text reads a parameter that may be left out, but must not be empty. An empty value most often
// comes from a variable that was never set, and an empty filter must not match everything.
func (q *query) text(name string) string {
	value := q.textOrEmpty(name)
	if value == "" && q.values.Has(name) {
		q.refuse(fault.Invalid(name, "must not be empty; give it a value, or leave it out"))
	}
	return value
}

func (q *query) textOrEmpty(name string) string {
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

// number reads a whole number. It is 0 if the parameter is left out.
func (q *query) number(name string) int { return q.parseNumber(name, q.text(name), 0) }

// pagingNumber reads a page's number or size. It selects no data, so an empty value is the fallback.
func (q *query) pagingNumber(name string, fallback int) int {
	return q.parseNumber(name, q.textOrEmpty(name), fallback)
}

func (q *query) parseNumber(name, text string, fallback int) int {
	if text == "" {
		return fallback
	}
	n, err := strconv.Atoi(text)
	if err != nil && !errors.Is(err, strconv.ErrRange) {
		q.refuse(fault.Invalid(name, "must be a whole number"))
	}
	return n
}

// flag reads a boolean, which is false if the parameter is left out. An empty value is an error.
func (q *query) flag(name string) bool {
	on, err := strconv.ParseBool(q.text(name))
	if err != nil && q.values.Has(name) {
		q.refuse(fault.Invalid(name, "must be true or false"))
	}
	return on
}

// optionalFlag is like flag, but returns nil if the parameter is left out.
func (q *query) optionalFlag(name string) *bool {
	on := q.flag(name)
	if !q.values.Has(name) {
		return nil
	}
	return &on
}

// time reads a timestamp. A + that the client did not escape arrives as a space, so a space before the
// zone offset is read as +.
func (q *query) time(name string) *time.Time {
	text := q.text(name)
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

// date reads a date, or takes the day in UTC of a timestamp. It returns the zero time if the parameter
// is left out.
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

func (q *query) perPage() int {
	return min(max(q.pagingNumber("per_page", defaultPerPage), 1), maxPerPage)
}

// cursor reads where a page starts. An empty cursor is the first page, as it is before a loop's first turn.
func (q *query) cursor() cursor.Cursor {
	c, err := cursor.Parse(q.textOrEmpty("cursor"))
	q.refuse(err)
	return c
}

// page reads the page number and page size of a list that is paged by number.
func (q *query) page() pageMeta {
	return pageMeta{Page: min(max(q.pagingNumber("page", 1), 1), maxPage), PerPage: q.perPage()}
}
