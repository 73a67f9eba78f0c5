package ui

import (
	"strconv"

	"keyward/internal/field/cursor"
)

const PerPage = 50

// Listing is a page of rows, and the link to the next.
type Listing[Row any] struct {
	Rows []Row
	Next string
	// Total is known only to byOffset.
	Total int
}

func (v *Visit) link(name, value string) string {
	query := v.URL.Query()
	query.Set(name, value)
	return "?" + query.Encode()
}

func ByCursor[Row any](v *Visit, page cursor.Page[Row]) Listing[Row] {
	if page.Next.IsZero() {
		return Listing[Row]{Rows: page.Items}
	}
	return Listing[Row]{Rows: page.Items, Next: v.link("cursor", page.Next.String())}
}

// ByOffset reads the page that the parameter name says, of a list that is counted.
func ByOffset[Row any](v *Visit, name string, read func(offset, limit int) ([]Row, int, error)) (l Listing[Row], _ error) {
	offset, err := v.Number(name)
	if err != nil {
		return l, err
	}
	offset = max(offset, 0)
	if l.Rows, l.Total, err = read(offset, PerPage); offset < l.Total-PerPage {
		l.Next = v.link(name, strconv.Itoa(offset+PerPage))
	}
	return l, err
}
