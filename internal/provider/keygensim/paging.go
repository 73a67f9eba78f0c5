package keygensim

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strconv"

	"github.com/google/uuid"
)

// CursorSupport is what a server does with page[cursor], which Keygen 1.7 brought.
type CursorSupport int

// The kinds of server.
const (
	// CursorsWork is the present service.
	CursorsWork CursorSupport = iota
	// CursorsRefused is an older server, which answers 400 because page[number] is missing.
	CursorsRefused
	// CursorsIgnored is an older server that answers as if no page had been asked for.
	CursorsIgnored
)

const (
	defaultRows = 10
	maxRows     = 100
	maxPages    = 100
)

type listDocument struct {
	Data  []resource `json:"data"`
	Links *links     `json:"links,omitempty"`
}

type links struct {
	Self string  `json:"self"`
	Next *string `json:"next"`
	Meta *totals `json:"meta,omitempty"`
}

type totals struct {
	Pages int `json:"pages"`
	Count int `json:"count"`
}

// list answers one page of a table, newest first unless order=asc. Without page parameters there are
// no links, however many rows are left out.
func list[T row[T]](c call, t *table[T]) reply {
	order := cmp.Or(c.query.Get("order"), "desc")
	if order != "asc" && order != "desc" {
		return badParameter("order", "order is invalid")
	}
	p := pager[T]{call: c, table: t, ascending: order == "asc"}

	cursors := c.account.quirks.Cursors
	hasCursor := c.query.Has("page[cursor]")
	switch {
	case hasCursor && cursors == CursorsWork:
		return p.byCursor()
	case hasCursor && cursors == CursorsIgnored:
	case hasCursor, c.query.Has("page[number]"), c.query.Has("page[size]"):
		return p.byNumber()
	}
	limit, ok := number(cmp.Or(c.query.Get("limit"), strconv.Itoa(defaultRows)), maxRows)
	if !ok {
		return outOfRange("limit", maxRows)
	}
	return document(http.StatusOK, listDocument{Data: p.rows(0, limit)})
}

type pager[T row[T]] struct {
	call
	table     *table[T]
	ascending bool
}

// byCursor answers the rows after the one that the cursor names. If that row is gone, the page is empty
// and looks like the last one.
func (p pager[T]) byCursor() reply {
	size, ok := number(cmp.Or(p.query.Get("page[size]"), strconv.Itoa(defaultRows)), maxRows)
	if !ok {
		return outOfRange("page[size]", maxRows)
	}
	total := len(p.table.Rows)
	skip := 0
	if cursor := p.query.Get("page[cursor]"); cursor != "" {
		if uuid.Validate(cursor) != nil {
			return badParameter("page[cursor]", "page cursor must be a valid UUID")
		}
		i, found := p.table.index(cursor)
		switch {
		case !found:
			skip = total
		case p.ascending:
			skip = i + 1
		default:
			skip = total - i
		}
	}
	page := listDocument{Data: p.rows(skip, size), Links: &links{Self: p.link(nil)}}
	if skip+size < total {
		page.Links.Next = new(p.link(url.Values{"page[cursor]": {page.Data[size-1].ID}}))
	}
	return document(http.StatusOK, page)
}

// byNumber answers a numbered page. Page 100 links to page 101, which is refused.
func (p pager[T]) byNumber() reply {
	n, ok := number(p.query.Get("page[number]"), maxPages)
	if !ok {
		return outOfRange("page[number]", maxPages)
	}
	size, ok := number(p.query.Get("page[size]"), maxRows)
	if !ok {
		return outOfRange("page[size]", maxRows)
	}
	total := len(p.table.Rows)
	page := listDocument{
		Data:  p.rows((n-1)*size, size),
		Links: &links{Self: p.link(nil), Meta: &totals{Pages: (total + size - 1) / size, Count: total}},
	}
	if n*size < total {
		page.Links.Next = new(p.link(url.Values{"page[number]": {strconv.Itoa(n + 1)}}))
	}
	return document(http.StatusOK, page)
}

func (p pager[T]) rows(skip, size int) []resource {
	total := len(p.table.Rows)
	page := []resource{}
	for n := skip; n < min(skip+size, total); n++ {
		i := total - 1 - n
		if p.ascending {
			i = n
		}
		page = append(page, p.table.Rows[i].resource(p.account))
	}
	return page
}

// link returns this request's path and query, with some parameters replaced.
func (p pager[T]) link(replaced url.Values) string {
	query := maps.Clone(p.query)
	maps.Copy(query, replaced)
	return p.path + "?" + query.Encode()
}

// number parses a number from 1 to most.
func number(text string, most int) (int, bool) {
	n, err := strconv.Atoi(text)
	return n, err == nil && n >= 1 && n <= most
}

func outOfRange(parameter string, most int) reply {
	return badParameter(parameter, fmt.Sprintf("%s must be a number between 1 and %d", parameter, most))
}
