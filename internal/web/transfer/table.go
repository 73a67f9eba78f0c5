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
	best := 0
	for _, comma := range []byte(",;\t") {
		s := splitter{r: bufio.NewReader(bytes.NewReader(start)), comma: comma}
		for range maxTitleRows + 1 {
			r, err := s.next()
			if err != nil {
				break
			}
			if score := t.chosen.score(r.cells); score > best {
				best = score
				t.header = r.cells
				t.comma = comma
				t.headerLine = r.line
			}
		}
	}
	if best == 0 {
		first, _, found := bytes.Cut(start, []byte("\n"))
		if found && !isText(first) {
			return errEncoding(1)
		}
		return errNoHeader
	}
	t.columns, err = t.chosen.columns(t.header)
	return err
}

// each implements source. It leaves out the header, wherever it is repeated, and a last row of totals.
func (t *table) each(r *bufio.Reader, firstPass bool, visit func(row) error) error {
	s := splitter{r: r, comma: t.comma}
	rec, err := s.next()
	for err == nil {
		current := rec
		rec, err = s.next()
		switch {
		case slices.Equal(current.cells, t.header):
			continue
		case firstPass && t.isHeader(current.cells):
			return fmt.Errorf("lines %d and %d are different headers; import each table from a file of its own",
				min(current.line, t.headerLine), max(current.line, t.headerLine))
		case current.line <= t.headerLine, errors.Is(err, io.EOF) && t.isTotals(current.cells):
			continue
		}
		if err := visit(t.row(current, firstPass)); err != nil {
			return err
		}
	}
	switch {
	case !errors.Is(err, io.EOF):
		return err
	case firstPass:
		return t.calendar.chooseOrder()
	}
	return nil
}

func (t *table) keyColumn() int {
	return slices.IndexFunc(t.columns, func(c Column) bool { return c.Field == "key" })
}

// isHeader reports whether a row names the key column and at least one other known column. The cells
// of a license may also read "License" and "Active", so the cell in the key column is checked first.
func (t *table) isHeader(cells []string) bool {
	if key := t.keyColumn(); key < len(cells) {
		if strings.ContainsAny(cells[key], "0123456789") {
			// Most keys contain a digit, and none of the usual column names does.
			return false
		}
		if to, _ := t.chosen.fieldOf(cells[key]); to == toMetadata && !slices.Contains(cells, t.header[key]) {
			return false
		}
	}
	return t.chosen.score(cells) >= 2*knownColumn
}

// isTotals reports whether a row starts with a word such as "Total" and has no license key.
func (t *table) isTotals(cells []string) bool {
	key := t.keyColumn()
	return len(cells) > 0 && slices.Contains([]string{"total", "totals", "grandtotal"}, bare(cells[0])) &&
		(key <= 0 || key >= len(cells) || cells[key] == "")
}

func (t *table) row(rec record, firstPass bool) row {
	r := row{line: rec.line, fault: rec.fault}
	if n := len(t.columns); r.fault == nil && (len(rec.cells) < n || strings.Join(rec.cells[n:], "") != "") {
		r.fault = fmt.Errorf("the row has %d cells, and the header %d", len(rec.cells), n)
	}
	switch {
	case r.fault != nil:
		return r
	case !firstPass:
		r.body, r.fault = t.convert(rec.cells)
		return r
	}
	// The first pass only compares rows, so the body is the cells that matter, joined together.
	for i, column := range t.columns {
		switch column.Field {
		case "key":
			// A spreadsheet rounds many different keys to the same number, and those are no duplicates.
			if !mangled.MatchString(rec.cells[i]) {
				r.key = field.Unwrap(rec.cells[i])
				rec.cells[i] = ""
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
