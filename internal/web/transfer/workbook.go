package transfer

import (
	"bytes"
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/xuri/excelize/v2"
)

// defaultMaxUnpacked bounds the memory for a workbook. The library keeps a workbook in memory, and needs many
// times its unpacked size.
const defaultMaxUnpacked = 64 << 20

// longNumber matches, in a sheet's XML, a number with more digits than a spreadsheet keeps.
var longNumber = regexp.MustCompile(`v>(\d{16,})</`)

func errWorkbook(maxUnpacked int) error {
	return fmt.Errorf(`the file is not an .xlsx workbook of at most %d MiB unpacked, without a password; save it as "CSV UTF-8", and import that`, maxUnpacked>>20)
}

// isWorkbook reports whether a file starts as a ZIP archive does, or as an .xls or encrypted workbook does.
func isWorkbook(start []byte) bool {
	return bytes.HasPrefix(start, []byte("PK\x03\x04")) || bytes.HasPrefix(start, []byte("\xd0\xcf\x11\xe0"))
}

// workbook is the one sheet of an .xlsx file that has cells.
type workbook struct {
	// csv has a row for each row of the sheet, so that the rows keep their numbers.
	csv      []byte
	from1904 bool
}

func readWorkbook(ctx context.Context, r io.Reader, maxUnpacked int) (book workbook, _ error) {
	limit := int64(maxUnpacked)
	packed, err := io.ReadAll(io.LimitReader(r, limit+1))
	if err != nil {
		return book, err
	}
	if len(packed) > maxUnpacked || !bytes.HasPrefix(packed, []byte("PK")) {
		return book, errWorkbook(maxUnpacked)
	}
	// With equal limits, the library never needs a temporary file.
	file, err := excelize.OpenReader(bytes.NewReader(packed), excelize.Options{UnzipSizeLimit: limit, UnzipXMLSizeLimit: limit})
	if err != nil {
		return book, errWorkbook(maxUnpacked)
	}
	defer file.Close()
	properties, err := file.GetWorkbookProps()
	if err != nil || len(file.GetSheetList()) == 0 {
		return book, errWorkbook(maxUnpacked)
	}
	book.from1904 = properties.Date1904 != nil && *properties.Date1904
	if err := checkSheets(ctx, file); err != nil {
		return book, err
	}
	rounded := roundedNumbers(file)
	var found string
	for _, name := range file.GetSheetList() {
		text, err := sheetAsCSV(ctx, file, name, rounded, maxUnpacked)
		switch {
		case err != nil:
			return book, err
		case len(text) > 0 && found != "":
			return book, fmt.Errorf("the sheets %q and %q both have cells; import each from a file of its own", found, name)
		case len(text) > 0:
			found = name
			book.csv = text
		}
	}
	return book, nil
}

// roundedNumbers returns the long numbers that are stored as numbers, and so have lost digits. The library's
// stream of rows does not tell a number from text, so they are looked up in the XML.
func roundedNumbers(file *excelize.File) map[string]bool {
	rounded := map[string]bool{}
	for _, part := range file.Pkg.Range {
		content, _ := part.([]byte)
		for _, match := range longNumber.FindAllSubmatch(content, -1) {
			rounded[string(match[1])] = true
		}
	}
	return rounded
}

// sheetAsCSV returns nil for a sheet without cells.
func sheetAsCSV(ctx context.Context, file *excelize.File, name string, rounded map[string]bool, maxUnpacked int) ([]byte, error) {
	// The library gives a row either as it is stored or as it is shown, and cellText needs both.
	stored, storedErr := file.Rows(name)
	shown, shownErr := file.Rows(name)
	if storedErr != nil || shownErr != nil {
		return nil, errWorkbook(maxUnpacked)
	}
	var rows [][]string
	var width, size int
	for stored.Next() && shown.Next() {
		cells, storedErr := stored.Columns(excelize.Options{RawCellValue: true})
		formatted, shownErr := shown.Columns()
		if storedErr != nil || shownErr != nil {
			return nil, errWorkbook(maxUnpacked)
		}
		for i := range cells {
			if i < len(formatted) {
				cells[i] = cellText(cells[i], formatted[i], rounded[cells[i]])
			}
			size += len(cells[i])
		}
		rows = append(rows, cells)
		width = max(width, len(cells))
		// Cells can share one long text, and an empty cell takes no space in the file. In memory, each cell
		// takes its text and 16 bytes.
		if size+16*width*len(rows) > 2*maxUnpacked || len(rows) > excelize.TotalRows {
			return nil, errWorkbook(maxUnpacked)
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
	}
	if stored.Error() != nil {
		return nil, errWorkbook(maxUnpacked)
	}
	if size == 0 {
		return nil, nil
	}
	var text bytes.Buffer
	w := csv.NewWriter(&text)
	padded := make([]string, width)
	for _, cells := range rows {
		clear(padded)
		copy(padded, cells)
		_ = w.Write(padded) // A bytes.Buffer does not fail.
	}
	w.Flush()
	return text.Bytes(), nil
}

// cellText returns a cell's stored value, because a format can change a date or a key. There are two
// exceptions. A format may add the leading zeros of a number. And a rounded number is written with an
// exponent, as in a CSV file, so that it is refused as a key.
func cellText(stored, shown string, isRounded bool) string {
	switch {
	case isRounded:
		return fmt.Sprintf("%s.%sE+%d", stored[:1], stored[1:15], len(stored)-1)
	case stored != "" && strings.TrimLeft(shown, "0") == stored:
		return shown
	}
	return stored
}
