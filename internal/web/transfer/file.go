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
	_ "time/tzdata" // a container has no zones of its own

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"keyward/internal/field"
)

// maxFileRows bounds what is remembered of a file: 24 bytes for each row.
const maxFileRows = 5_000_000

// Options say how to read a file.
type Options struct {
	// Plan is for the licenses that name none.
	Plan string
	// The rest is for CSV. Each of Map is COLUMN=FIELD.
	Map             []string
	DateOrder, Zone string
}

// row is a plan or a license on its way in.
type row struct {
	line  int
	body  jsontext.Value
	fault error
	// key is set in a survey, for a license.
	key string
	// plan is the code of the plan that the row is, or is on.
	plan              string
	isPlan, continued bool
	seats             int
}

// source is a format that can be imported.
type source interface {
	// each visits the rows, whose bodies last only for the visit. In a survey, a
	// body need only be equal for equal rows.
	each(r *bufio.Reader, surveying bool, visit func(row) error) error
}

// File has been read through once, and found fit to import.
type File struct {
	// Columns is nil for NDJSON.
	Columns []Column
	// DateOrder is "" unless a date depends on it.
	DateOrder string
	Rows      int

	content io.ReadSeeker
	source  source
	// twins has, for the line of a key that the file repeats, another line with it.
	twins map[int32]twin
}

type twin struct {
	line    int32
	differs bool
}

// Open reads a whole file for what must be known before anything is stored: its columns,
// its order of day and month, its repeated keys, and that it is whole. Its errors may be shown.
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
	if f.source, err = o.source(bytes.TrimSpace(start), start); err != nil {
		return nil, err
	}
	if err := f.survey(ctx, r); err != nil {
		return nil, err
	}
	if t, ok := f.source.(*table); ok {
		f.Columns, f.DateOrder = t.columns, t.calendar.order
	}
	return f, nil
}

func (f *File) rewind() (*bufio.Reader, error) {
	_, err := f.content.Seek(0, io.SeekStart)
	return bufio.NewReaderSize(transform.NewReader(f.content, unicode.BOMOverride(transform.Nop)), 2*maxRow), err
}

func (o Options) source(trimmed, start []byte) (source, error) {
	plan, order := field.Trim(o.Plan), strings.ToLower(field.Trim(o.DateOrder))
	switch {
	case len(start) == 0:
		return nil, errors.New("the file is empty")
	case bytes.HasPrefix(start, []byte("PK\x03\x04")):
		return nil, errors.New(`the file is a workbook or an archive; save it as "CSV UTF-8", and import that`)
	case bytes.HasPrefix(trimmed, []byte("{")) && (len(o.Map) > 0 || order != "" || o.Zone != ""):
		return nil, errors.New("--map, --date-order and --zone are for CSV, and this file is NDJSON")
	case bytes.HasPrefix(trimmed, []byte("{")):
		return lines{plan}, nil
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
	t := &table{chosen: chosen, plan: plan, calendar: calendar{zone: zone, order: order}}
	return t, t.findHeader(start)
}

// digest stands in for a row.
type digest struct {
	key, body uint64
	line      int32
}

func (f *File) survey(ctx context.Context, r *bufio.Reader) error {
	var digests []digest
	seed := maphash.MakeSeed()
	err := f.source.each(r, true, func(r row) error {
		if f.Rows++; f.Rows > maxFileRows || r.line > math.MaxInt32 {
			return errors.New("the file has more than 5,000,000 rows; split it")
		}
		if r.key != "" {
			digests = append(digests, digest{maphash.String(seed, r.key), maphash.Bytes(seed, r.body), int32(r.line)}) //nolint:gosec // checked above
		}
		return ctx.Err()
	})
	slices.SortFunc(digests, func(a, b digest) int { return cmp.Or(cmp.Compare(a.key, b.key), cmp.Compare(a.line, b.line)) })
	f.twins = map[int32]twin{}
	for len(digests) > 0 {
		n := 1
		for n < len(digests) && digests[n].key == digests[0].key {
			n++
		}
		f.noteTwins(digests[:n])
		digests = digests[n:]
	}
	return err
}

// noteTwins takes the rows of one key. If they agree, the first stands for them all.
func (f *File) noteTwins(rows []digest) {
	other := slices.IndexFunc(rows, func(d digest) bool { return d.body != rows[0].body })
	for i, d := range rows {
		switch {
		case other >= 0 && d.body == rows[0].body:
			f.twins[d.line] = twin{rows[other].line, true}
		case i > 0:
			f.twins[d.line] = twin{rows[0].line, other >= 0}
		}
	}
}
