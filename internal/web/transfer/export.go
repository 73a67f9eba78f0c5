package transfer

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"keyward/internal/fault"
	"keyward/internal/license"
	"keyward/internal/web/wire"
)

// Format is that of an export.
type Format string

// The formats.
const (
	NDJSON Format = "ndjson"
	CSV    Format = "csv"
)

// ParseFormat takes "" for NDJSON.
func ParseFormat(typed string) (Format, error) {
	f := cmp.Or(Format(strings.ToLower(typed)), NDJSON)
	if f != NDJSON && f != CSV {
		return f, fault.Invalid("format", "must be ndjson or csv")
	}
	return f, nil
}

// ContentType returns the format's media type.
func (f Format) ContentType() string {
	if f == CSV {
		return "text/csv; charset=utf-8"
	}
	return "application/x-ndjson"
}

// The types of line. A file that has a typeStart line and no typeEnd line was cut short.
const (
	typeStart   = "export"
	typePlan    = "plan"
	typeLicense = "license"
	typeHistory = "history"
	typeEnd     = "end"
)

// formatVersion changes only if an older import would misread a line.
const formatVersion = 1

// The lines of an export. Files outlive releases: add to the names, and never rename one.
type (
	frameOut struct {
		Type    string `json:"type"`
		Version int    `json:"version,omitzero"`
		// Licenses is set in the last line, to the number of licenses in the file.
		Licenses *int `json:"licenses,omitzero"`
	}
	planOut struct {
		Type string `json:"type"`
		wire.Plan
	}
	licenseOut struct {
		Type string `json:"type"`
		wire.ExportedLicense
		Seats       []seatOut                `json:"activations,omitzero"`
		Readings    map[string]license.Count `json:"readings,omitzero"`
		Outstanding *license.Outstanding     `json:"outstanding_certificates,omitzero"`
	}
	continuedOut struct {
		Type      string    `json:"type"`
		Continued bool      `json:"continued"`
		Key       string    `json:"key"`
		CreatedAt time.Time `json:"created_at"`
		Seats     []seatOut `json:"activations"`
	}
	historyOut struct {
		Type string `json:"type"`
		license.History
	}
	seatOut struct {
		ID          string     `json:"id"`
		Fingerprint string     `json:"fingerprint"`
		Domain      string     `json:"domain,omitzero"`
		Label       string     `json:"label,omitzero"`
		CreatedAt   time.Time  `json:"created_at"`
		LastSeenAt  *time.Time `json:"last_seen_at"`
		Short       bool       `json:"short_certificates,omitzero"`
	}
)

func newLicenseOut(r license.Record) *licenseOut {
	l := &licenseOut{Type: typeLicense, ExportedLicense: wire.NewExportedLicense(r.License), Readings: r.Counts}
	for meter, count := range l.Readings {
		l.Readings[meter] = license.Count{Used: count.Used, TopUp: count.TopUp, Since: count.Since.UTC()}
	}
	if o := r.Outstanding; o != nil {
		l.Outstanding = &license.Outstanding{Count: o.Count, Until: o.Until.UTC()}
	}
	for _, a := range r.Seats {
		l.Seats = append(l.Seats, seatOut{
			ID: a.ID, Fingerprint: a.Fingerprint, Domain: a.Domain, Label: a.Label, CreatedAt: a.CreatedAt, LastSeenAt: a.LastSeenAt,
			Short: a.ShortCertificates,
		})
	}
	return l
}

// Export writes a consumer's licenses. It writes nothing before it has read some, so an early failure leaves w untouched.
func Export(ctx context.Context, w io.Writer, licenses license.Service, f Format) error {
	buffered := bufio.NewWriterSize(w, 64<<10)
	write := exportNDJSON
	if f == CSV {
		write = exportCSV
	}
	if err := write(ctx, buffered, licenses); err != nil {
		return err
	}
	return buffered.Flush()
}

func exportNDJSON(ctx context.Context, w io.Writer, licenses license.Service) error {
	enc := jsontext.NewEncoder(w, json.Deterministic(true))
	count := 0
	if err := json.MarshalEncode(enc, frameOut{Type: typeStart, Version: formatVersion}); err != nil {
		return err
	}
	err := licenses.Export(ctx, func(p license.Plan) error {
		return json.MarshalEncode(enc, planOut{typePlan, wire.NewPlan(p)})
	}, func(r license.Record) error {
		l := newLicenseOut(r)
		if r.Continued {
			return json.MarshalEncode(enc, continuedOut{Type: typeLicense, Continued: true, Key: l.Key, CreatedAt: l.CreatedAt, Seats: l.Seats})
		}
		count++
		return json.MarshalEncode(enc, l)
	})
	if err != nil {
		return err
	}
	err = licenses.ExportHistory(ctx, func(h license.History) error {
		return json.MarshalEncode(enc, historyOut{Type: typeHistory, History: h})
	})
	if err != nil {
		return err
	}
	return json.MarshalEncode(enc, frameOut{Type: typeEnd, Licenses: &count})
}
