package transfer

import (
	"cmp"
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

// formula matches what a spreadsheet would run, and what would be taken for that once it is escaped.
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
	// Without the byte-order mark, Excel would not read it as UTF-8. Errors come with close.
	_ = s.w.Write([]string{
		"\ufeffkey", "name", "email", "reference", "status", "plan", "domains", "created_at", "expires_at", "grace", "updates_until",
		"max_activations", "entitlements", "meters", "metadata",
	})
	return s
}

func (s sheet) add(l *licenseOut) error {
	terms := license.Terms{ExpiresAt: l.ExpiresAt, Grace: *cmp.Or(l.Grace, new(license.Period))}
	status, waiting, seats := license.Active, cmp.Or(l.Unstarted, &license.Unstarted{}), ""
	if l.Suspended {
		status = license.Suspended
	} else if end := cmp.Or(terms.GraceUntil(), l.ExpiresAt); end != nil && end.Before(time.Now()) {
		status = license.Expired
	}
	if l.MaxActivations != nil {
		seats = strconv.Itoa(*l.MaxActivations)
	}
	cells := []string{
		l.Key, l.Name, l.Email, l.Reference, string(status), l.Plan, domainsCell(l.Domains), dateCell(&l.CreatedAt, ""),
		dateCell(l.ExpiresAt, waiting.Duration), string(terms.Grace), dateCell(l.UpdatesUntil, waiting.Updates),
		seats, objectCell(l.Entitlements), objectCell(l.Meters), objectCell(l.Metadata),
	}
	for i, cell := range cells {
		cells[i] = escape(cell)
	}
	return s.w.Write(cells)
}

func (s sheet) close() error {
	s.w.Flush()
	return s.w.Error()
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
	encoded, _ := json.Marshal(v, json.Deterministic(true)) // it was decoded from JSON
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
