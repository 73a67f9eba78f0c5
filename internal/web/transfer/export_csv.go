package transfer

import (
	"bufio"
	"context"
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"keyward/internal/license"
)

// notStarted stands for a date that waits for the first activation.
const notStarted = "not started"

// The last column of an export says lastRowMark in the last row, so that an import can tell a complete
// file from one that was cut short.
const (
	lastRowColumn = "last_row"
	lastRowMark   = "yes"
)

// sheet writes licenses as CSV.
type sheet struct {
	w *csv.Writer
	// pending is the latest row, which is held back until it is known whether it is the last.
	pending []string
}

func newSheet(w io.Writer) *sheet {
	s := &sheet{w: csv.NewWriter(w)}
	var header []string
	for _, f := range csvFields {
		if f.write != nil {
			header = append(header, f.name)
		}
	}
	// Without the byte-order mark, Excel would not read the file as UTF-8.
	header[0] = "\ufeff" + header[0]
	_ = s.w.Write(append(header, lastRowColumn)) // The writer keeps its error for close.
	return s
}

func (s *sheet) add(l *licenseOut) error {
	if len(s.pending) > 0 {
		if err := s.w.Write(append(s.pending, "")); err != nil {
			return err
		}
	}
	s.pending = s.pending[:0]
	for _, f := range csvFields {
		if f.write != nil {
			s.pending = append(s.pending, escape(f.write(l)))
		}
	}
	return nil
}

// close ends a complete export.
func (s *sheet) close() error {
	if len(s.pending) > 0 {
		_ = s.w.Write(append(s.pending, lastRowMark)) // The writer keeps its error.
	}
	s.w.Flush()
	return s.w.Error()
}

// waiting returns the periods that wait for the license's first activation.
func (l *licenseOut) waiting() license.Unstarted {
	if l.Unstarted == nil {
		return license.Unstarted{}
	}
	return *l.Unstarted
}

func (l *licenseOut) grace() license.Period {
	if l.Grace == nil {
		return ""
	}
	return *l.Grace
}

// statusCell works out the status, because the command makes CSV from NDJSON lines, which have none.
func statusCell(l *licenseOut) string {
	terms := license.Terms{ExpiresAt: l.ExpiresAt, Grace: l.grace()}
	if l.Suspended {
		terms.Status = license.Suspended
	}
	return string(terms.StatusAt(time.Now()))
}

func seatLimitCell(l *licenseOut) string {
	switch {
	case l.UnlimitedActivations:
		return "Unlimited"
	case l.MaxActivations == nil:
		return ""
	}
	return strconv.Itoa(*l.MaxActivations)
}

func dateCell(t *time.Time, waiting license.Period) string {
	switch {
	case waiting != "":
		return notStarted + ": " + string(waiting)
	case t == nil:
		return ""
	}
	return t.UTC().Format(time.RFC3339Nano)
}

func objectCell[T any](v T) string {
	encoded, _ := json.Marshal(v, json.Deterministic(true)) // This cannot fail, because v was decoded from JSON.
	if cell := string(encoded); cell != "{}" && cell != "null" {
		return cell
	}
	return ""
}

func exportCSV(ctx context.Context, w io.Writer, licenses license.Service) error {
	buffered := bufio.NewWriterSize(w, writeBuffer)
	s := newSheet(buffered)
	err := licenses.Export(ctx, func(license.PlanRecord) error { return nil }, func(r license.Record) error {
		if r.Continued {
			return nil
		}
		return s.add(newLicenseOut(r))
	})
	if err != nil {
		return err
	}
	if err := s.close(); err != nil {
		return err
	}
	return buffered.Flush()
}

// domainsCell ends a lone word with a dot, which tells an import that it is a host.
func domainsCell(domains []string) string {
	hosts := slices.Clone(domains)
	for i, host := range hosts {
		if loneWord(host) {
			hosts[i] += "."
		}
	}
	return strings.Join(hosts, " ")
}
