package ui

import (
	"strconv"

	"keyward/internal/field/cursor"
)

// PerPage is the number of rows on one page of a list.
const PerPage = 50

// Listing is a page of rows, and the link to the next page.
type Listing[Row any] struct {
	Rows []Row
	Next string
	// Total counts the rows of all pages. It is zero if the list is not counted.
	Total int
}

func (v *Visit) link(name, value string) string {
	query := v.URL.Query()
	query.Set(name, value)
	return "?" + query.Encode()
}

// ByCursor returns the listing of a page that was read with a cursor.
func ByCursor[Row any](v *Visit, page cursor.Page[Row]) Listing[Row] {
	if page.Next.IsZero() {
		return Listing[Row]{Rows: page.Items}
	}
	return Listing[Row]{Rows: page.Items, Next: v.link("cursor", page.Next.String())}
}

// ByOffset reads one page of a counted list. The query parameter name holds the offset.
func ByOffset[Row any](v *Visit, name string, read func(offset, limit int) ([]Row, int, error)) (l Listing[Row], _ error) {
	offset, err := v.Number(name)
	if err != nil {
		return l, err
	}
	offset = max(offset, 0)
	l.Rows, l.Total, err = read(offset, PerPage)
	if offset < l.Total-PerPage {
		l.Next = v.link(name, strconv.Itoa(offset+PerPage))
	}
	return l, err
}
