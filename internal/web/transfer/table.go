package transfer

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"keyward/internal/field"
)

// maxTitleRows is how many rows may stand above the header.
const maxTitleRows = 20

var errNoHeader = errors.New(`no column holds the keys; name one "key" or "License Key", or give --map COLUMN=key`)

// table is a CSV file.
type table struct {
	comma      byte
	header     []string
	headerLine int
	chosen     choices
	columns    []Column
	plan       string
	calendar   calendar
}

// findHeader tries each separator on the start of a file, and takes the row that looks most like a header.
func (t *table) findHeader(start []byte) (err error) {
	best, unreadable := 0, errNoHeader
	for _, comma := range []byte(",;\t") {
		s := splitter{r: bufio.NewReader(bytes.NewReader(start)), comma: comma}
		for range maxTitleRows + 1 {
			r, err := s.next()
			if err != nil {
				break
			}
			if score := t.chosen.score(r.cells); score > best {
				best, t.header, t.comma, t.headerLine = score, r.cells, comma, r.line
			}
		}
	}
	if first, _, _ := bytes.Cut(start, []byte("\n")); len(first) < len(start) && !isText(first) {
		unreadable = errEncoding(1)
	}
	if best == 0 {
		return unreadable
	}
	t.columns, err = t.chosen.columns(t.header)
	return err
}

// each implements source. It leaves out the header, wherever it is repeated, and a last row of totals.
func (t *table) each(r *bufio.Reader, surveying bool, visit func(row) error) error {
	s := splitter{r: r, comma: t.comma}
	rec, err := s.next()
	for err == nil {
		current := rec
		rec, err = s.next()
		switch {
		case slices.Equal(current.cells, t.header):
			continue
		case surveying && t.isHeader(current.cells):
			return fmt.Errorf("lines %d and %d are different headers; import each table from a file of its own",
				min(current.line, t.headerLine), max(current.line, t.headerLine))
		case current.line <= t.headerLine, errors.Is(err, io.EOF) && t.isTotals(current.cells):
			continue
		}
		if err := visit(t.row(current, surveying)); err != nil {
			return err
		}
	}
	switch {
	case !errors.Is(err, io.EOF):
		return err
	case surveying:
		return t.calendar.settle()
	}
	return nil
}

func (t *table) keyColumn() int {
	return slices.IndexFunc(t.columns, func(c Column) bool { return c.Field == "key" })
}

// isHeader reports whether a row names the key's column and another. A license's own cells
// may read "License" and "Active", so what stands in the place of its key decides.
func (t *table) isHeader(cells []string) bool {
	if key := t.keyColumn(); key < len(cells) {
		if strings.ContainsAny(cells[key], "0123456789") { // as most keys do, and no usual header
			return false
		}
		if to, _ := t.chosen.fieldOf(cells[key]); to == toMetadata && !slices.Contains(cells, t.header[key]) {
			return false
		}
	}
	return t.chosen.score(cells) >= 2*knownColumn
}

// isTotals reports whether a row starts with that word, and has no key besides.
func (t *table) isTotals(cells []string) bool {
	key := t.keyColumn()
	return len(cells) > 0 && slices.Contains([]string{"total", "totals", "grandtotal"}, bare(cells[0])) &&
		(key <= 0 || key >= len(cells) || cells[key] == "")
}

func (t *table) row(rec record, surveying bool) row {
	r := row{line: rec.line, fault: rec.fault}
	if n := len(t.columns); r.fault == nil && (len(rec.cells) < n || strings.Join(rec.cells[n:], "") != "") {
		r.fault = fmt.Errorf("the row has %d cells, and the header %d", len(rec.cells), n)
	}
	switch {
	case r.fault != nil:
		return r
	case !surveying:
		r.body, r.fault = t.convert(rec.cells)
		return r
	}
	for i, column := range t.columns {
		switch column.Field {
		case "key":
			if !mangled.MatchString(rec.cells[i]) { // which would make twins of many
				r.key, rec.cells[i] = field.Unwrap(rec.cells[i]), ""
			}
		case "created_at", "expires_at", "updates_until":
			t.calendar.observe(rec.cells[i], rec.line)
		case "status":
			rec.cells[i] = strings.ToLower(rec.cells[i])
		case toNothing:
			rec.cells[i] = ""
		}
	}
	r.body = []byte(strings.Join(rec.cells[:len(t.columns)], "\x00"))
	return r
}
