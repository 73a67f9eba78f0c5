package transfer

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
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
	dialect    *dialect
	// keyAt is the index of the column of keys.
	keyAt int
	// renewalAt and cancellationAt are the indexes of the dialect's columns of those names, or -1.
	renewalAt, cancellationAt int
	// renewals holds the latest renewal of each key that has one.
	renewals map[string]renewal
	// products holds the codes of plans, by folded product.
	products map[string]string
	survey   survey
}

// findHeader tries each separator on the start of a file, and takes the row that looks most like a header.
func (t *table) findHeader(start []byte) error {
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
	return nil
}

// mapColumns chooses the dialect and the field of each column, once the header is known.
func (t *table) mapColumns(from string) (err error) {
	t.dialect, err = chooseDialect(from, t.header)
	if err != nil {
		return err
	}
	t.columns, err = t.chosen.columns(t.header, t.dialect)
	if err != nil {
		return err
	}
	if len(t.products) > 0 && t.columnOf("product") < 0 {
		return errors.New("--product needs a column of products; name it with --map COLUMN=product")
	}
	t.keyAt = t.columnOf("key")
	t.renewalAt = t.columnNamed(t.dialect.renewal)
	t.cancellationAt = t.unmappedColumn(t.dialect.cancellation)
	t.calendar.unixTimes = t.dialect.unixTimes
	t.survey.columns = make([]columnSurvey, len(t.columns))
	return nil
}

// each implements source. It leaves out the header, wherever it is repeated, a title and a last row of totals.
func (t *table) each(r *bufio.Reader, firstPass bool, visit func(row) error) error {
	s := splitter{r: r, comma: t.comma}
	closing := t.unmappedColumn(t.dialect.closing)
	var afterKeyName, hasRows, closed bool
	rec, err := s.next()
	for err == nil {
		current := rec
		rec, err = s.next()
		switch {
		case slices.Equal(current.cells, t.header):
			continue
		case firstPass && t.isHeader(current.cells):
			return fmt.Errorf("rows %d and %d are different headers; import each table from a file of its own",
				min(current.line, t.headerLine), max(current.line, t.headerLine))
		case current.line < t.headerLine:
			if err := t.checkTitle(current, afterKeyName); err != nil {
				return err
			}
			afterKeyName = t.chosen.score(current.cells) > 0
			continue
		case errors.Is(err, io.EOF) && t.isTotals(current.cells):
			continue
		}
		if closing >= 0 && closing < len(current.cells) && current.cells[closing] == lastRowMark {
			closed = true
		}
		parsed := t.row(current, firstPass)
		hasRows = hasRows || !parsed.leftOut
		if err := visit(parsed); err != nil {
			return err
		}
	}
	switch {
	case !errors.Is(err, io.EOF):
		return err
	case !firstPass:
		return nil
	case closing >= 0 && hasRows && !closed:
		return fmt.Errorf("%w: no row says %s in the column %s; if you removed rows yourself, delete that column too",
			errCutShort, lastRowMark, t.columns[closing].Name)
	case !hasRows && closing < 0:
		// Only the export of a consumer without licenses is complete without a row.
		return errors.New("the file has a header, but no row with a license")
	}
	if err := t.questions(); err != nil {
		return err
	}
	return t.calendar.chooseOrder()
}

// columnNamed returns the index of the column that has a bare name, or -1.
func (t *table) columnNamed(name string) int {
	return slices.IndexFunc(t.columns, func(c Column) bool { return name != "" && c.bare == name })
}

// unmappedColumn is like columnNamed, but also returns -1 if the user has mapped the column.
func (t *table) unmappedColumn(name string) int {
	if t.chosen[name] != "" {
		return -1
	}
	return t.columnNamed(name)
}

// columnOf returns the index of the column that has a field, or -1.
func (t *table) columnOf(to string) int {
	return slices.IndexFunc(t.columns, func(c Column) bool { return c.Field == to })
}

// isHeader reports whether a row names the key column and at least one other known column. The cells
// of a license may also read "License" and "Active", so the cell in the key column is checked first.
func (t *table) isHeader(cells []string) bool {
	if key := t.keyAt; key < len(cells) {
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
	key := t.keyAt
	return len(cells) > 0 && slices.Contains([]string{"total", "totals", "grandtotal"}, bare(cells[0])) &&
		(key <= 0 || key >= len(cells) || cells[key] == "")
}

// checkTitle refuses a row above the header that could be a license. afterKeyName is true if an earlier
// row could be the header of another table.
func (t *table) checkTitle(rec record, afterKeyName bool) error {
	filled := slices.DeleteFunc(slices.Clone(rec.cells), func(cell string) bool { return cell == "" })
	couldBeData := afterKeyName || rec.fault != nil || slices.ContainsFunc(filled, couldBeKey)
	if key := t.keyAt; key < len(rec.cells) && rec.cells[key] != "" {
		couldBeData = couldBeData || (len(filled) > 1 && isOneWord(rec.cells[key])) || len(filled) >= max(len(t.columns), 3)
	}
	if couldBeData {
		return fmt.Errorf("row %d is above the header in row %d, and could be a license; delete it if it is a title, and import each table from a file of its own",
			rec.line, t.headerLine)
	}
	return nil
}

// isOneWord reports whether a cell has no space, and is neither a label such as "Date:" nor Excel's "sep=;".
func isOneWord(cell string) bool {
	return !strings.Contains(cell, " ") && !strings.HasSuffix(cell, ":") && !strings.HasPrefix(cell, "sep=")
}

// titleWord matches a word as a title has it, such as "Licenses".
var titleWord = regexp.MustCompile(`^[\p{Lu}\p{Lo}][\p{Ll}\p{Lo}]*$`)

// couldBeKey reports whether a cell is one word that is neither a date nor written as a title.
func couldBeKey(cell string) bool {
	return len(cell) >= 4 && isOneWord(cell) && !titleWord.MatchString(cell) && !looksLikeDate(cell)
}

func (t *table) row(rec record, firstPass bool) row {
	r := row{line: rec.line, fault: rec.fault}
	if t.dialect.unescape != nil {
		for i, cell := range rec.cells {
			rec.cells[i] = t.dialect.unescape(cell)
		}
	}
	// A spreadsheet rounds many different keys to the same number, and those are no duplicates.
	if t.keyAt < len(rec.cells) && !mangled.MatchString(rec.cells[t.keyAt]) {
		r.key = field.Unwrap(rec.cells[t.keyAt])
	}
	if n := len(t.columns); r.fault == nil && (len(rec.cells) < n || strings.Join(rec.cells[n:], "") != "") {
		r.fault = fmt.Errorf("the row has %d cells, and the header %d", len(rec.cells), n)
	}
	switch {
	case r.fault != nil:
	case t.dialect.renewal != "" && rec.cells[t.keyAt] == "":
		r.leftOut = true
	case firstPass:
		t.observe(&r, rec.cells)
	default:
		r.body, r.seats, r.fault = t.convert(rec.cells)
	}
	return r
}

// observe notes what a row shows about the file. The first pass only compares rows, so the row's body
// becomes the cells that matter, joined together.
func (t *table) observe(r *row, cells []string) {
	var product, plan string
	r.renewal = t.isRenewal(cells)
	if t.cancellationAt >= 0 {
		t.calendar.observe(cells[t.cancellationAt], r.line)
	}
	for i, column := range t.columns {
		if column.undecided {
			t.surveyCell(i, cells[i])
		}
		switch column.Field {
		case "created_at", "expires_at", "updates_until":
			t.calendar.observe(cells[i], r.line)
		case "status":
			cells[i] = strings.ToLower(cells[i])
		case "product":
			product = cells[i]
		case "plan":
			plan = cells[i]
		case "key", toNothing:
			cells[i] = ""
		}
	}
	if plan == "" {
		t.surveyProduct(product)
	}
	r.body = []byte(strings.Join(cells[:len(t.columns)], "\x00"))
}
