package dashboard

import (
	"strconv"

	"keyward/internal/field/cursor"
)

const perPage = 50

// listing is a page of rows, and the link to the next.
type listing[Row any] struct {
	Rows []Row
	Next string
	// Total is known only to byOffset.
	Total int
}

func (v *visit) link(name, value string) string {
	query := v.URL.Query()
	query.Set(name, value)
	return "?" + query.Encode()
}

func byCursor[Row any](v *visit, page cursor.Page[Row]) listing[Row] {
	if page.Next.IsZero() {
		return listing[Row]{Rows: page.Items}
	}
	return listing[Row]{Rows: page.Items, Next: v.link("cursor", page.Next.String())}
}

// byOffset reads the page that the parameter name says, of a list that is counted.
func byOffset[Row any](v *visit, name string, read func(offset, limit int) ([]Row, int, error)) (l listing[Row], _ error) {
	offset, err := v.number(name)
	if err != nil {
		return l, err
	}
	offset = max(offset, 0)
	if l.Rows, l.Total, err = read(offset, perPage); offset < l.Total-perPage {
		l.Next = v.link(name, strconv.Itoa(offset+perPage))
	}
	return l, err
}
