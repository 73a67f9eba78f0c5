package keygen

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	"keyward/internal/fault"
	"keyward/internal/field"
)

const (
	// pageSize is the most that Keygen allows.
	pageSize = 100
	// lastNumberedPage is as far as Keygen goes without a cursor.
	lastNumberedPage = 100
	// spareReads is how often one walk asks again for a page that was broken.
	spareReads = 5
)

type page[R identified] struct {
	Data  []R `json:"data"`
	Links struct {
		// Next only tells whether there is more. Every request carries the token, so the driver builds each
		// URL itself, and never follows a link.
		Next field.Optional[string] `json:"next"`
		Meta struct {
			Count *int `json:"count"`
		} `json:"meta"`
	} `json:"links"`
}

var (
	errListChanged = fault.New(fault.ProviderUnavailable, "keygen's list changed too much while it was read")
	errNoProgress  = fault.New(fault.ProviderError, "keygen answered the same page again")
	errNoCount     = fault.New(fault.ProviderError, "keygen did not say how long its list is")
	errTooLong     = fault.New(fault.ProviderError,
		"this keygen server lists at most %d records, and the account has more; keygen 1.7 lifts that limit", pageSize*lastNumberedPage)
	errNoCursors = errors.New("the server does not page by cursor")
)

// walk visits each resource of a list once, newest first, and returns the number of pages that it read. It
// fails unless it has visited every resource that existed all the while.
func walk[R identified](ctx context.Context, d *driver, path string, p pace, visit func(R) error) (int, error) {
	pages, err := walkByCursor(ctx, d, path, p, visit)
	if errors.Is(err, errNoCursors) {
		return walkByNumber(ctx, d, path, p, visit)
	}
	return pages, err
}

// walkByCursor does not trust Keygen to say where a list ends. If the resource that a cursor names has just
// been deleted, Keygen says that nothing follows it. So the list ends only with a page that is neither full
// nor empty, and after an empty page the walk resumes from an earlier resource.
func walkByCursor[R identified](ctx context.Context, d *driver, path string, p pace, visit func(R) error) (int, error) {
	var (
		cursor string
		recent []uuid.UUID // the last resources that were visited, up to a page of them
		back   int         // how many of them follow the cursor
		spare  = spareReads
	)
	for pages := 1; ; pages++ {
		query := url.Values{"page[cursor]": {cursor}, "page[size]": {strconv.Itoa(pageSize)}}
		r := request{method: http.MethodGet, path: path, query: query, pace: p}
		current, err := readPage[R](ctx, d, r)
		// The guard does not retry a 500 or a web page. But one such answer should not waste hundreds of pages.
		for ; pages > 1 && spare > 0 && fault.Is(err, fault.ProviderError); spare-- {
			current, err = readPage[R](ctx, d, r)
		}
		switch {
		case pages == 1 && lacksCursors(current, err):
			return pages, errNoCursors
		case err != nil:
			return pages, err
		case pages == 1 && len(current.Data) == 0:
			return pages, nil
		case len(current.Data) == 0:
			back = 2*back + 1
			if back >= len(recent) {
				return pages, errListChanged
			}
			cursor = recent[len(recent)-1-back].String()
			continue
		}

		unseen := slices.DeleteFunc(slices.Clone(current.Data), func(r R) bool { return slices.Contains(recent, r.id()) })
		for _, r := range unseen {
			if err := visit(r); err != nil {
				return pages, err
			}
			recent = append(recent, r.id())
		}
		switch {
		case len(current.Data) < pageSize && current.Links.Next.Value == "":
			return pages, nil
		case len(unseen) == 0:
			return pages, errNoProgress
		}
		recent = recent[max(0, len(recent)-pageSize):]
		cursor = recent[len(recent)-1].String()
		back = 0
	}
}

// lacksCursors reports whether a first page comes from a server before Keygen 1.7. Such a server refuses a
// cursor, or ignores it and answers ten resources without links.
func lacksCursors[R identified](first page[R], err error) bool {
	if refusal, ok := errors.AsType[*refusalError](err); ok {
		return refusal.status == http.StatusBadRequest
	}
	return err == nil && !first.Links.Next.Set
}

// walkByNumber reads numbered pages. A create moves every resource down the list, and a delete moves some
// up. So a resource can only have moved to a page that was already read if the count has fallen.
func walkByNumber[R identified](ctx context.Context, d *driver, path string, p pace, visit func(R) error) (int, error) {
	seen := map[uuid.UUID]bool{}
	count := 0
	for number := 1; ; number++ {
		current, err := numberedPage[R](ctx, d, path, p, number, pageSize)
		switch {
		case err != nil:
			return number, err
		case *current.Links.Meta.Count < count:
			return number, errListChanged
		case *current.Links.Meta.Count > pageSize*lastNumberedPage:
			return number, errTooLong
		}
		count = *current.Links.Meta.Count

		for _, r := range current.Data {
			if seen[r.id()] {
				continue
			}
			seen[r.id()] = true
			if err := visit(r); err != nil {
				return number, err
			}
		}
		switch {
		case number*pageSize >= count:
			return number, nil
		case len(current.Data) < pageSize:
			return number, errListChanged
		}
	}
}

// numberedPage returns a page that has the count of the whole list.
func numberedPage[R identified](ctx context.Context, d *driver, path string, p pace, number, size int) (page[R], error) {
	query := url.Values{"page[number]": {strconv.Itoa(number)}, "page[size]": {strconv.Itoa(size)}}
	found, err := readPage[R](ctx, d, request{method: http.MethodGet, path: path, query: query, pace: p})
	if err == nil && found.Links.Meta.Count == nil {
		err = errNoCount
	}
	return found, err
}

func readPage[R identified](ctx context.Context, d *driver, r request) (page[R], error) {
	var found page[R]
	err := d.send(ctx, r, func(_ int, body io.Reader) error {
		found = page[R]{} // an earlier attempt may have filled a part
		if err := json.UnmarshalRead(body, &found, lenient); err != nil {
			return err
		}
		if found.Data == nil || slices.ContainsFunc(found.Data, func(r R) bool { return r.id() == uuid.Nil }) {
			return errNoResource
		}
		return nil
	})
	return found, err
}
