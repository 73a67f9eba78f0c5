package transfer

import (
	"context"
	"encoding/csv"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"keyward/internal/license"
)

// notStarted stands for a date that waits for the first activation.
const notStarted = "not started"

// formula matches a cell that a spreadsheet would run. It also matches such a cell behind
// apostrophes, so that unescape gives back exactly what escape was given.
var formula = regexp.MustCompile(`^'*[=+@\-\t\r＝＋－＠]`)

func escape(cell string) string {
	if formula.MatchString(cell) {
		return "'" + cell
	}
	return cell
}

func unescape(cell string) string {
	if rest, ok := strings.CutPrefix(cell, "'"); ok && formula.MatchString(rest) {
		return rest
	}
	return cell
}

// sheet writes licenses as CSV.
type sheet struct{ w *csv.Writer }

func newSheet(w io.Writer) sheet {
	s := sheet{csv.NewWriter(w)}
	var header []string
	for _, f := range csvFields {
		if f.write != nil {
			header = append(header, f.name)
		}
	}
	// Without the byte-order mark, Excel would not read the file as UTF-8.
	header[0] = "\ufeff" + header[0]
	_ = s.w.Write(header) // The writer keeps its error for close.
	return s
}

func (s sheet) add(l *licenseOut) error {
	cells := make([]string, 0, len(csvFields))
	for _, f := range csvFields {
		if f.write != nil {
			cells = append(cells, escape(f.write(l)))
		}
	}
	return s.w.Write(cells)
}

func (s sheet) close() error {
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

func numberCell(n *int) string {
	if n == nil {
		return ""
	}
	return strconv.Itoa(*n)
}

func dateCell(t *time.Time, waiting license.Period) string {
	switch {
	case waiting != "":
		return notStarted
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
	s := newSheet(w)
	err := licenses.Export(ctx, func(license.Plan) error { return nil }, func(r license.Record) error {
		if r.Continued {
			return nil
		}
		return s.add(newLicenseOut(r))
	})
	if err != nil {
		return err
	}
	return s.close()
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
