package transfer

import (
	"cmp"
	"context"
	"io"
	"strings"
	"time"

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
	typeCaveat  = "caveat"
	typeEnd     = "end"
	// typeFailure stands in place of typeEnd, and says why a converted export stopped.
	typeFailure = "failure"
)

// formatVersion changes only if an older import would misread a line.
const formatVersion = 1

// The lines of an export. Files outlive releases: add to the names, and never rename one.
type (
	frameOut struct {
		Type    string `json:"type"`
		Version int    `json:"version,omitzero"`
		// Converted is set in the first line, if the file was translated from an outside provider's model.
		Converted bool `json:"converted,omitzero"`
		// Detail is set in a failure.
		Detail string `json:"detail,omitzero"`
		// Licenses is set in the last line, to the number of licenses in the file.
		Licenses *int `json:"licenses,omitzero"`
	}
	planOut struct {
		Type string `json:"type"`
		wire.Plan
		Caveats []string `json:"caveats,omitzero"`
	}
	licenseOut struct {
		Type string `json:"type"`
		wire.ExportedLicense
		Seats       []seatOut                `json:"activations,omitzero"`
		Readings    map[string]license.Count `json:"readings,omitzero"`
		Outstanding *license.Outstanding     `json:"outstanding_certificates,omitzero"`
		Caveats     []string                 `json:"caveats,omitzero"`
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

// writeBuffer is how much of an export is held back, in bytes.
const writeBuffer = 64 << 10

// errConvertedCSV refuses a file whose import would free every seat and reset every meter.
var errConvertedCSV = fault.New(fault.UnsupportedByProvider,
	"CSV has no room for this provider's plans and seats, or for what cannot be carried over; export NDJSON")

// Export writes a consumer's licenses. It writes nothing before it has read some, so an early failure leaves w untouched.
func Export(ctx context.Context, w io.Writer, licenses license.Service, f Format) error {
	converts := licenses.Features().ConvertsExport()
	switch {
	case f == CSV && converts:
		return errConvertedCSV
	case f == CSV:
		return exportCSV(ctx, w, licenses)
	case converts:
		return exportConverted(ctx, newLineWriter(w), licenses)
	}
	return exportNDJSON(ctx, newLineWriter(w), licenses)
}

// exportConverted writes an export that may take hours, so it keeps the connection busy, and gives the cause
// of a failure that comes too late for a status code.
func exportConverted(ctx context.Context, w *lineWriter, licenses license.Service) error {
	ctx, stop := w.keepAlive(ctx)
	err := exportNDJSON(ctx, w, licenses)
	stop()
	if err != nil && w.out.written > 0 {
		// If these fail, the reader still sees that the file was cut short.
		_ = writeLine(w, frameOut{Type: typeFailure, Detail: fault.From(err).Detail})
		_ = w.push()
	}
	return err
}

func exportNDJSON(ctx context.Context, w *lineWriter, licenses license.Service) error {
	if err := writeLine(w, frameOut{Type: typeStart, Version: formatVersion, Converted: licenses.Features().ConvertsExport()}); err != nil {
		return err
	}
	count := 0
	var found caveats
	err := licenses.Export(ctx, func(p license.PlanRecord) error {
		return writeLine(w, planOut{Type: typePlan, Plan: wire.NewPlan(p.Plan), Caveats: found.count(typePlan, p.ID, p.Caveats)})
	}, func(r license.Record) error {
		l := newLicenseOut(r)
		if r.Continued {
			return writeLine(w, continuedOut{Type: typeLicense, Continued: true, Key: l.Key, CreatedAt: l.CreatedAt, Seats: l.Seats})
		}
		count++
		l.Caveats = found.count(typeLicense, r.ID, r.Caveats)
		return writeLine(w, l)
	})
	if err != nil {
		return err
	}
	err = licenses.ExportHistory(ctx, func(h license.History) error {
		return writeLine(w, historyOut{Type: typeHistory, History: h})
	})
	if err != nil {
		return err
	}
	for _, caveat := range found {
		if err := writeLine(w, caveat); err != nil {
			return err
		}
	}
	return w.end(frameOut{Type: typeEnd, Licenses: &count})
}
