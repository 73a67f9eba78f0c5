// Package transfer moves licenses in and out as files: NDJSON with all of their
// data, and CSV as spreadsheets and other license servers write it.
package transfer

import (
	"errors"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"keyward/internal/fault"
	"keyward/internal/license"
	"keyward/internal/web/wire"
)

const (
	// MaxCall is the largest size of a Call, in bytes.
	MaxCall      = 8 << 20
	maxCallRows  = 1000
	maxCallSeats = 20_000
	// maxRow holds the largest license that the API can make. Each of its fields may have filled a request.
	maxRow = 1 << 20
)

var errRowTooLarge = fault.New(fault.RequestTooLarge, "the row is larger than 1 MiB")

// Call is the body of an import request. Its rows are decoded one by one, so that a bad row does not
// fail the others.
type Call struct {
	Plans    rows `json:"plans,omitempty"`
	Licenses rows `json:"licenses,omitempty"`
	// Update and Revive become those of the license.Batch. The API takes them in the query, as update=true
	// and revive=true.
	Update bool `json:"-"`
	Revive bool `json:"-"`
}

// rows is a JSON array of undecoded rows. It keeps one row more than an import allows, which is enough
// to report the excess. Further rows are dropped, so that a flood of tiny rows takes no memory.
type rows []jsontext.Value

func (r *rows) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if dec.PeekKind() != '[' {
		// This error tells the JSON package to decode or refuse the value in its default way.
		return errors.ErrUnsupported
	}
	if _, err := dec.ReadToken(); err != nil {
		return err
	}
	for dec.PeekKind() != ']' {
		row, err := dec.ReadValue()
		if err != nil {
			return err
		}
		if len(*r) <= maxCallRows {
			*r = append(*r, row.Clone())
		}
	}
	_, err := dec.ReadToken()
	return err
}

// These are the rows of an import. A plan or a license may have the type, id and caveats that an export
// writes, so that an export can be imported unchanged. None of them is stored.
type (
	planIn struct {
		Type    string   `json:"type"`
		ID      string   `json:"id"`
		Caveats []string `json:"caveats"`
		license.PlanChange
		CreatedAt wire.Time `json:"created_at"`
	}
	licenseIn struct {
		Type    string   `json:"type,omitzero"`
		ID      string   `json:"id,omitzero"`
		Caveats []string `json:"caveats,omitzero"`
		wire.LicenseFields
		Seats     []seatIn           `json:"activations,omitzero"`
		Readings  map[string]countIn `json:"readings,omitzero"`
		Unstarted *license.Unstarted `json:"unstarted,omitzero"`
		TrialOf   string             `json:"trial_of,omitzero"`
		Unlimited bool               `json:"unlimited_activations,omitzero"`
		Continued bool               `json:"continued,omitzero"`

		// Duration counts from created_at. A term that waits for the first activation is in Unstarted.
		Duration    license.Period       `json:"duration,omitzero"`
		Activated   bool                 `json:"activated,omitzero"`
		Unpaid      bool                 `json:"unpaid,omitzero"`
		Renews      *bool                `json:"renews,omitzero"`
		BillingDay  *int                 `json:"billing_day,omitzero"`
		Outstanding *license.Outstanding `json:"outstanding_certificates,omitzero"`
	}
	historyIn struct {
		Type string `json:"type"`
		license.History
	}
	seatIn struct {
		ID          string     `json:"id"`
		Fingerprint string     `json:"fingerprint"`
		Domain      string     `json:"domain"`
		Label       string     `json:"label"`
		CreatedAt   wire.Time  `json:"created_at"`
		LastSeenAt  *wire.Time `json:"last_seen_at"`
		Short       bool       `json:"short_certificates"`
	}
	countIn struct {
		Used  int       `json:"used"`
		TopUp int       `json:"top_up"`
		Since wire.Time `json:"since"`
	}
)

// Batch decodes the rows into the input of the import use case.
func (c Call) Batch(dryRun bool) (license.Batch, error) {
	faults := fault.Fields{}
	faults.AddIf(len(c.Plans) > maxCallRows, "plans", "must have at most 1,000 rows")
	faults.AddIf(len(c.Licenses) > maxCallRows, "licenses", "must have at most 1,000 rows")
	b := license.Batch{DryRun: dryRun, Update: c.Update, Revive: c.Revive, Licenses: make([]license.Imported, 0, len(c.Licenses))}
	for _, raw := range c.Plans {
		in, bad := decodeRow[planIn](raw)
		b.Plans = append(b.Plans, license.ImportedPlan{PlanChange: in.PlanChange, CreatedAt: in.CreatedAt.At, Fault: bad})
	}
	seats := 0
	for _, raw := range c.Licenses {
		if len(faults) > 0 {
			break
		}
		im := decodeLicense(raw)
		seats += len(im.Seats)
		if im.History != nil {
			seats += im.History.Len()
		}
		faults.AddIf(seats > maxCallSeats, "licenses", "must have at most 20,000 activations and entries of history in all")
		b.Licenses = append(b.Licenses, im)
	}
	return b, faults.Err()
}

// decodeLicense reads a row of the call's licenses, which may also be a line of an export's history.
func decodeLicense(raw jsontext.Value) license.Imported {
	in, bad := decodeRow[licenseIn](raw)
	// History is rare, so a row is first read as a license. The fields of a history make that fail.
	if bad == nil || !isHistory(raw) {
		return in.imported(bad)
	}
	h, bad := decodeRow[historyIn](raw)
	return license.Imported{History: &h.History, Fault: bad}
}

func isHistory(raw jsontext.Value) bool {
	var row struct {
		RetiredKeys jsontext.Value `json:"retired_keys"`
		UsedTrials  jsontext.Value `json:"used_trials"`
		Payments    jsontext.Value `json:"payments"`
	}
	return json.Unmarshal(raw, &row) == nil && (row.RetiredKeys != nil || row.UsedTrials != nil || row.Payments != nil)
}

func decodeRow[In any](raw jsontext.Value) (in In, _ *fault.Error) {
	switch {
	case len(raw) > maxRow:
		return in, errRowTooLarge
	case raw.Kind() != '{':
		return in, fault.New(fault.MalformedRequest, "the row is not a JSON object")
	}
	decoded, err := wire.DecodeRequest[In](raw)
	if err != nil {
		return in, fault.From(err)
	}
	return decoded, nil
}

func (in licenseIn) imported(bad *fault.Error) license.Imported {
	im := license.Imported{
		Input:       in.Input(),
		Unstarted:   in.Unstarted,
		TrialOf:     in.TrialOf,
		Unlimited:   in.Unlimited,
		Continued:   in.Continued,
		Duration:    in.Duration,
		Activated:   in.Activated,
		Unpaid:      in.Unpaid,
		Renews:      in.Renews,
		BillingDay:  in.BillingDay,
		Outstanding: in.Outstanding,
		Exported:    in.Type == typeLicense && in.ID != "",
		Fault:       bad,
	}
	for _, s := range in.Seats {
		im.Seats = append(im.Seats, license.Activation{
			ID: s.ID, LastSeenAt: s.LastSeenAt.Pointer(), ShortCertificates: s.Short,
			Seat: license.Seat{Fingerprint: s.Fingerprint, Domain: s.Domain, Label: s.Label, CreatedAt: s.CreatedAt.At},
		})
	}
	if len(in.Readings) > 0 {
		im.Counts = map[string]license.Count{}
	}
	for meter, c := range in.Readings {
		im.Counts[meter] = license.Count{Used: c.Used, TopUp: c.TopUp, Since: c.Since.At}
	}
	return im
}
