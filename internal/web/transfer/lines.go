package transfer

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"keyward/internal/fault"
	"keyward/internal/field"
)

// lines is an NDJSON file.
type lines struct{ plan string }

// outline is what must be known of a line to send it.
type outline struct {
	Type      string         `json:"type"`
	Version   int            `json:"version"`
	Key       string         `json:"key"`
	Code      string         `json:"code"`
	Plan      *string        `json:"plan"`
	Continued bool           `json:"continued"`
	Seats     []struct{}     `json:"activations"`
	Metadata  jsontext.Value `json:"metadata"`
}

// each implements source.
func (l lines) each(r *bufio.Reader, _ bool, visit func(row) error) error {
	var open bool // within an export
	for number := 1; ; number++ {
		text, err := r.ReadSlice('\n')
		row := row{line: number, body: bytes.TrimSpace(text)}
		for errors.Is(err, bufio.ErrBufferFull) {
			row.fault = errRowTooLarge
			_, err = r.ReadSlice('\n')
		}
		var o outline
		switch {
		case err != nil && !errors.Is(err, io.EOF):
			return err
		case row.fault != nil, len(row.body) == 0:
		case len(row.body) > maxRow:
			row.fault = errRowTooLarge
		case !isText(row.body):
			return fmt.Errorf("line %d is not UTF-8 text; save the file as UTF-8, and import that", number)
		default:
			o, row.fault = l.read(&row)
		}
		switch {
		case o.Type == typeStart && o.Version > formatVersion:
			return errors.New("the export is from a later release of Keyward; import it with that one")
		case o.Type == typeStart && open:
			return fmt.Errorf("%w before line %d", errCutShort, number)
		case o.Type == typeStart, o.Type == typeEnd:
			open = o.Type == typeStart
		case row.fault != nil, len(row.body) > 0:
			if err := visit(row); err != nil {
				return err
			}
		}
		if err != nil && open {
			return fmt.Errorf("%w: its last line is missing", errCutShort)
		} else if err != nil {
			return nil //nolint:nilerr // the end of the file
		}
	}
}

func (l lines) read(r *row) (o outline, err error) {
	if err := json.Unmarshal(r.body, &o); err != nil || r.body.Kind() != '{' {
		if r.body.IsValid() && r.body.Kind() == '{' {
			return outline{}, nil // the server says which field is at fault
		}
		if field.TooDeep(r.body) {
			return outline{}, fmt.Errorf("the line %w", field.ErrNesting)
		}
		return outline{}, errors.New("the line is not a JSON object")
	}
	// Nesting near the decoder's own limit would fail the whole call, and not this row alone.
	if field.TooDeep(o.Metadata) {
		return outline{}, fault.Invalid("metadata", field.ErrNesting.Error())
	}
	r.seats, r.continued = len(o.Seats), o.Continued
	switch o.Type {
	case typeStart, typeEnd:
	case typePlan:
		r.isPlan, r.plan = true, o.Code
	case typeLicense, "":
		if o.Continued {
			break
		}
		if r.key, r.plan = field.Unwrap(o.Key), *cmp.Or(o.Plan, new("")); r.plan == "" && l.plan != "" {
			r.plan = l.plan
			r.body, err = withPlan(r.body, l.plan)
		}
	default:
		err = errors.New("type: must be plan or license")
	}
	return o, err
}

func withPlan(body jsontext.Value, plan string) (_ jsontext.Value, err error) {
	var fields map[string]jsontext.Value
	if err = json.Unmarshal(body, &fields); err == nil {
		fields["plan"], err = json.Marshal(plan)
	}
	if err != nil {
		return nil, err
	}
	return json.Marshal(fields, json.Deterministic(true))
}
