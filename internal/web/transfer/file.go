package transfer

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"math"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // A container image may have no time zone database.

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"keyward/internal/field"
)

// maxFileRows bounds the memory of the first pass over a file, which keeps 24 bytes for each row.
const maxFileRows = 5_000_000

// Options say how to read a file.
type Options struct {
	// Plan is the plan for the licenses that name no plan.
	Plan string
	// The other options do not apply to NDJSON. Each entry of Map has the form COLUMN=FIELD, and each
	// entry of Products the form PRODUCT=PLAN. From is one of Tools.
	Map, Products         []string
	From, DateOrder, Zone string
	// MaxUnpacked is the largest unpacked size of a workbook, in bytes. The default is 64 MiB.
	MaxUnpacked int

	// from1904 comes from a workbook, and not from the user.
	from1904 bool
}

// row is a plan or a license that has been read from a file.
type row struct {
	line  int
	body  jsontext.Value
	fault error
	key   string
	// renewal marks a later charge for a license, which counts only if the file lacks the sale itself. It
	// is set in the first pass. leftOut marks a sale that has no license.
	renewal, leftOut bool
	// plan is a plan's own code, or the code of a license's plan.
	plan              string
	isPlan, continued bool
	seats             int
}

// source is a format that can be imported.
type source interface {
	// each calls visit for every row. A row's body is valid only during that call. The first pass only
	// compares rows, so there a body can be any bytes that are equal for equal rows.
	each(r *bufio.Reader, firstPass bool, visit func(row) error) error
}

// File is a file that Open has read once and found fit to import.
type File struct {
	// Columns is nil for NDJSON.
	Columns []Column
	// DateOrder is "" unless a date depends on it.
	DateOrder string
	// Tool is the known tool that wrote the file, or "".
	Tool string
	Rows int
	// Caveats say what the export that wrote the file could not carry over.
	Caveats []Caveat

	content io.ReadSeeker
	source  source
	// duplicates maps the line of a repeated key to another line that has the same key.
	duplicates map[int32]duplicate
}

// duplicate names another line with the same key, and says whether the rows with that key differ.
type duplicate struct {
	line    int32
	differs bool
	renewal bool
}

// Open makes the first pass over a file. It finds what must be known before anything is stored: the
// columns, the order of day and month, the repeated keys, and whether the file is complete. Its errors
// are safe to show to the user.
func Open(ctx context.Context, content io.ReadSeeker, o Options) (*File, error) {
	f := &File{content: content}
	r, err := f.rewind()
	if err != nil {
		return nil, err
	}
	start, err := r.Peek(r.Size())
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if isWorkbook(start) {
		return openWorkbook(ctx, r, o)
	}
	format, err := o.source(start)
	if err != nil {
		return nil, err
	}
	f.source = format
	if err := f.firstPass(ctx, r); err != nil {
		return nil, err
	}
	if l, ok := f.source.(*lines); ok {
		f.Caveats = l.caveats
	}
	t, isTable := f.source.(*table)
	if !isTable {
		return f, nil
	}
	f.Columns = t.columns
	f.DateOrder = t.calendar.order
	if t.dialect != plain {
		f.Tool = t.dialect.name
	}
	if t.renewalAt < 0 {
		return f, nil
	}
	r, err = f.rewind()
	if err != nil {
		return nil, err
	}
	return f, t.findRenewals(ctx, r)
}

func openWorkbook(ctx context.Context, r io.Reader, o Options) (*File, error) {
	book, err := readWorkbook(ctx, r, cmp.Or(o.MaxUnpacked, defaultMaxUnpacked))
	if err != nil {
		return nil, err
	}
	// Open would take a first cell that starts as an archive does for another workbook.
	if isWorkbook(book.csv) {
		return nil, errNoHeader
	}
	o.from1904 = book.from1904
	return Open(ctx, bytes.NewReader(book.csv), o)
}

// Unit returns what messages call the numbered parts of the file: "row" or "line".
func (f *File) Unit() string {
	if f.Columns == nil {
		return "line"
	}
	return "row"
}

func (f *File) rewind() (*bufio.Reader, error) {
	_, err := f.content.Seek(0, io.SeekStart)
	return bufio.NewReaderSize(transform.NewReader(f.content, unicode.BOMOverride(transform.Nop)), 2*maxRow), err
}

// source tells the format of a file from its first bytes.
func (o Options) source(start []byte) (source, error) {
	trimmed := bytes.TrimSpace(start)
	plan := field.Trim(o.Plan)
	order := strings.ToLower(field.Trim(o.DateOrder))
	switch {
	case len(start) == 0:
		return nil, errors.New("the file is empty")
	case foreignJSON.Match(trimmed):
		return nil, errForeignJSON
	case bytes.HasPrefix(trimmed, []byte("{")) && (len(o.Map)+len(o.Products) > 0 || o.From != "" || order != "" || o.Zone != ""):
		return nil, errors.New("--from, --map, --product, --date-order and --zone are for spreadsheets, and this file is NDJSON")
	case bytes.HasPrefix(trimmed, []byte("{")):
		return &lines{plan: plan}, nil
	case order != "" && order != dayFirst && order != monthFirst:
		return nil, errors.New("--date-order must be dmy or mdy")
	}
	zone, err := time.LoadLocation(field.Trim(o.Zone))
	if err != nil {
		return nil, fmt.Errorf("--zone %.60q is not the name of a time zone, such as Europe/Berlin", o.Zone)
	}
	chosen, err := parseChoices(o.Map)
	if err != nil {
		return nil, err
	}
	products, err := parseProducts(o.Products)
	if err != nil {
		return nil, err
	}
	t := &table{chosen: chosen, plan: plan, products: products, calendar: calendar{zone: zone, order: order, from1904: o.from1904}}
	if err := t.findHeader(start); err != nil {
		return nil, err
	}
	return t, t.mapColumns(field.Trim(o.From))
}

// digest holds the hashes of a row's key and body, so that rows can be compared without keeping them.
type digest struct {
	key, body uint64
	line      int32
	renewal   bool
}

// firstPass counts the rows and finds the keys that are repeated.
func (f *File) firstPass(ctx context.Context, r *bufio.Reader) error {
	var digests []digest
	seed := maphash.MakeSeed()
	err := f.source.each(r, true, func(r row) error {
		f.Rows++
		if f.Rows > maxFileRows || r.line > math.MaxInt32 {
			return errors.New("the file has more than 5,000,000 rows; split it")
		}
		if r.key != "" && r.fault == nil {
			digests = append(digests, digest{
				key:  maphash.String(seed, r.key),
				body: maphash.Bytes(seed, r.body),
				line: int32(r.line), //nolint:gosec // The range is checked above.

				renewal: r.renewal,
			})
		}
		return ctx.Err()
	})
	slices.SortFunc(digests, func(a, b digest) int { return cmp.Or(cmp.Compare(a.key, b.key), cmp.Compare(a.line, b.line)) })
	f.duplicates = map[int32]duplicate{}
	for len(digests) > 0 {
		n := 1
		for n < len(digests) && digests[n].key == digests[0].key {
			n++
		}
		f.noteDuplicates(digests[:n])
		digests = digests[n:]
	}
	return err
}

// noteDuplicates takes all the rows that have one key. If the rows are equal, the first is imported
// and the others are marked as its repeats. If any row differs, all of them are marked as differing.
func (f *File) noteDuplicates(rows []digest) {
	if len(rows) == 1 {
		return
	}
	// Renewals are left out. If the file has only renewals of a key, the first stands for the sale.
	sale := rows[max(slices.IndexFunc(rows, func(d digest) bool { return !d.renewal }), 0)].line
	rows = slices.DeleteFunc(rows, func(d digest) bool {
		leftOut := d.renewal && d.line != sale
		if leftOut {
			f.duplicates[d.line] = duplicate{line: sale, renewal: true}
		}
		return leftOut
	})
	other := slices.IndexFunc(rows, func(d digest) bool { return d.body != rows[0].body })
	for i, d := range rows {
		switch {
		case other >= 0 && d.body == rows[0].body:
			f.duplicates[d.line] = duplicate{line: rows[other].line, differs: true}
		case i > 0:
			f.duplicates[d.line] = duplicate{line: rows[0].line, differs: other >= 0}
		}
	}
}
