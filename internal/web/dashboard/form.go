package dashboard

import (
	"net/http"
	"strconv"
	"strings"

	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/field/cursor"
)

const perPage = 50

func posted(r *http.Request, name string) string { return field.Trim(r.PostForm.Get(name)) }

// filter reads a search field. Bytes that are not text match nothing.
func filter(r *http.Request, name string) string {
	return field.Trim(strings.ToValidUTF8(strings.ReplaceAll(r.Form.Get(name), "\x00", "\xff"), "\ufffd"))
}

// number reads a whole number, or 0 from an empty field.
func number(r *http.Request, name string) (int, error) {
	n, err := strconv.Atoi(filter(r, name))
	if err != nil && filter(r, name) != "" {
		return 0, fault.Invalid(name, "must be a whole number")
	}
	return n, nil
}

func after(r *http.Request) (cursor.Cursor, error) { return cursor.Parse(filter(r, "cursor")) }

// listing is a page of rows, and the link to the next.
type listing[Row any] struct {
	Rows []Row
	Next string
}

func link(r *http.Request, name, value string) string {
	query := r.URL.Query()
	query.Set(name, value)
	return "?" + query.Encode()
}

func byCursor[Row any](r *http.Request, page cursor.Page[Row]) listing[Row] {
	if page.Next.IsZero() {
		return listing[Row]{Rows: page.Items}
	}
	return listing[Row]{Rows: page.Items, Next: link(r, "cursor", page.Next.String())}
}

// byOffset reads the page that the parameter name says, of a list that is counted.
func byOffset[Row any](r *http.Request, name string, read func(offset, limit int) ([]Row, int, error)) (listing[Row], error) {
	offset, err := number(r, name)
	if err != nil {
		return listing[Row]{}, err
	}
	offset = max(offset, 0)
	rows, total, err := read(offset, perPage)
	if offset >= total-perPage {
		return listing[Row]{Rows: rows}, err
	}
	return listing[Row]{Rows: rows, Next: link(r, name, strconv.Itoa(offset+perPage))}, err
}
