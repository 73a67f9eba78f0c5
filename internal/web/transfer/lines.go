package transfer

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/license"
)

// lines is an NDJSON file.
type lines struct {
	plan string
	// keyHashes holds the start of the license.HashKey of each key in the file. The first pass fills and sorts it.
	keyHashes []uint64
	// caveats is filled by the first pass.
	caveats caveats
}

// outline holds the few fields of a line that are needed to put it into a call. The server decodes the
// rest.
type outline struct {
	Type      string         `json:"type"`
	ID        string         `json:"id"`
	Version   int            `json:"version"`
	Key       string         `json:"key"`
	Code      string         `json:"code"`
	Plan      *string        `json:"plan"`
	Continued bool           `json:"continued"`
	Seats     []struct{}     `json:"activations"`
	Metadata  jsontext.Value `json:"metadata"`
}

// each implements source.
func (l *lines) each(r *bufio.Reader, firstPass bool, visit func(row) error) error {
	// inExport is true between the opening line and the closing line of an export.
	var inExport bool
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
		if firstPass && row.key != "" {
			l.keyHashes = append(l.keyHashes, hashStart(license.HashKey(row.key)))
		}
		if !firstPass && o.Type == typeHistory {
			row.body, row.fault = l.markRevived(row.body)
		}
		if firstPass && o.Type == typeCaveat {
			if err := l.caveats.read(row.body); err != nil {
				return fmt.Errorf("line %d: %w", number, err)
			}
		}
		switch {
		case o.Type == typeCaveat:
		case o.Type == typeFailure:
			return fmt.Errorf("%w: %s", errCutShort, failureIn(row.body))
		case o.Type == typeStart && o.Version > formatVersion:
			return errors.New("the export is from a later release of Keyward; import it with that one")
		case o.Type == typeStart && inExport:
			return fmt.Errorf("%w before line %d", errCutShort, number)
		case o.Type == typeStart, o.Type == typeEnd:
			inExport = o.Type == typeStart
		case row.fault != nil, len(row.body) > 0:
			if err := visit(row); err != nil {
				return err
			}
		}
		if err != nil && inExport {
			return fmt.Errorf("%w: its last line is missing", errCutShort)
		}
		if err != nil {
			slices.Sort(l.keyHashes)
			return nil //nolint:nilerr // The error is io.EOF.
		}
	}
}

func (l *lines) read(r *row) (o outline, err error) {
	if err := json.Unmarshal(r.body, &o); err != nil || r.body.Kind() != '{' {
		if r.body.IsValid() && r.body.Kind() == '{' {
			// A field has the wrong type. Send the row anyway, so that the server names the field.
			return outline{}, nil
		}
		if field.TooDeep(r.body) {
			return outline{}, fmt.Errorf("the line %w", field.ErrNesting)
		}
		return outline{}, errors.New("the line is not a JSON object")
	}
	// Metadata that is nested almost as deep as the server's decoder allows would fail the whole call, so
	// fail this row here. An export may keep deep metadata, whose size then keeps it within that limit.
	exported := o.Type == typeLicense && o.ID != "" && len(o.Metadata) <= license.MaxMetadata
	if !exported && field.TooDeep(o.Metadata) {
		return outline{}, fault.Invalid("metadata", field.ErrNesting.Error())
	}
	r.seats = len(o.Seats)
	r.continued = o.Continued
	switch o.Type {
	case typeStart, typeCaveat, typeFailure, typeEnd:
	case typePlan:
		r.isPlan = true
		r.plan = o.Code
	case typeHistory:
		// The row goes with the licenses, and is not counted as one. Its entries share the bound on seats.
		r.continued = true
		r.seats = license.HistoryPerRow
	case typeLicense, "":
		if o.Continued {
			break
		}
		r.key = field.Unwrap(o.Key)
		if o.Plan != nil {
			r.plan = *o.Plan
		}
		if r.plan == "" && l.plan != "" {
			r.plan = l.plan
			r.body, err = withPlan(r.body, l.plan)
		}
	default:
		err = errors.New("type: must be plan or license")
	}
	return o, err
}

// hashStart returns the first 64 bits of a hash in hexadecimal, which are enough to tell a file's keys apart.
func hashStart(hash string) uint64 {
	start, _ := strconv.ParseUint(hash[:min(len(hash), 16)], 16, 64) // The server refuses a malformed hash.
	return start
}

// markRevived marks the retired keys that the file also has as licenses. The server cannot tell, because those
// licenses may be in another call.
func (l *lines) markRevived(body jsontext.Value) (jsontext.Value, error) {
	h, bad := decodeRow[historyIn](body)
	if bad != nil {
		return body, bad
	}
	for i, retired := range h.RetiredKeys {
		if _, found := slices.BinarySearch(l.keyHashes, hashStart(retired.Hash)); found {
			h.RetiredKeys[i].Revived = true
		}
	}
	return json.Marshal(h)
}

// withPlan returns body with its field "plan" set.
func withPlan(body jsontext.Value, plan string) (jsontext.Value, error) {
	var fields map[string]jsontext.Value
	if err := json.Unmarshal(body, &fields); err != nil {
		return nil, err
	}
	quoted, err := json.Marshal(plan)
	if err != nil {
		return nil, err
	}
	fields["plan"] = quoted
	return json.Marshal(fields, json.Deterministic(true))
}
