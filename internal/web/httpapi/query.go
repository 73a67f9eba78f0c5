package httpapi

import (
	"errors"
	"net/http"
	"net/url"
	"strconv"

	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/field/cursor"
)

const (
	defaultPerPage = 100
	maxPerPage     = 500
	maxPage        = 1_000_000
)

// query reads the parameters of a URL. It keeps its first fault in err, so a
// handler reads all that it needs and checks once.
type query struct {
	values url.Values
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

func (q *query) text(name string) string {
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
