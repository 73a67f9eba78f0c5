package license

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// SeatsPerRecord keeps a Record within the size of a row that can be imported.
const SeatsPerRecord = 20

// Record is a license with its seats and its meter counts.
type Record struct {
	License
	Seats  []Activation
	Counts map[string]Count
	// Outstanding is nil if the license has no outstanding certificates.
	Outstanding *Outstanding
	// Continued marks a record that only adds more seats to the license of the previous record.
	Continued bool
	Caveats   []Caveat
}

// PlanRecord is a plan in an export.
type PlanRecord struct {
	Plan
	Caveats []Caveat
}

var (
	caveatMetadataClash = Caveat{"metadata_clash", "The provider's metadata and Keyward's had an entry of the same name. Keyward's was kept."}
	caveatMetadataSize  = Caveat{"metadata_size", "The provider's metadata was left out, because a license has room for 16 KiB."}
)

// AddTags lays a consumer's tags over what an outside provider has given. The tags may be empty.
func (r *Record) AddTags(tags Tags) error {
	t := r.Terms
	t.Email = cmp.Or(tags.Email, t.Email)
	t.Reference = cmp.Or(tags.Reference, t.Reference)

	merged, clash, err := mergeMetadata(t.Metadata, tags.Metadata)
	switch {
	case err != nil:
		return err
	case len(merged) > MaxMetadata:
		merged = tags.Metadata
		r.Caveats = append(r.Caveats, caveatMetadataSize)
	case clash:
		r.Caveats = append(r.Caveats, caveatMetadataClash)
	}
	t.Metadata = merged
	return nil
}

// mergeMetadata returns the entries of two objects, and whether one of over replaced another value in under.
func mergeMetadata(under, over jsontext.Value) (merged jsontext.Value, clash bool, err error) {
	if len(over) == 0 {
		return under, false, nil
	}
	if len(under) == 0 {
		return over, false, nil
	}
	var entries, overEntries map[string]jsontext.Value
	if err := errors.Join(json.Unmarshal(under, &entries), json.Unmarshal(over, &overEntries)); err != nil {
		return nil, false, err
	}
	for name, value := range overEntries {
		if old, ok := entries[name]; ok && !slices.Equal(old, value) {
			clash = true
		}
	}
	merged, err = json.Marshal(overlay(entries, overEntries), json.Deterministic(true))
	return merged, clash, err
}

// ConvertsExport reports whether an export is translated from an outside provider's own model. Such an export
// is slow, and has caveats.
func (f Features) ConvertsExport() bool { return f.Exporter != nil && f.Authority == nil }

// ExportHistory visits the retired keys, the used trials and the payments. They name licenses by key, so an
// export has them after the licenses. An outside provider has none.
func (s Service) ExportHistory(ctx context.Context, visit func(History) error) error {
	if a := s.Features().Authority; a != nil {
		return a.ExportHistory(ctx, visit)
	}
	return nil
}

// Export visits every plan, and then every license. It is not a snapshot, but a license that exists
// throughout is visited exactly once. An outside provider's licenses are fetched anew.
func (s Service) Export(ctx context.Context, plan func(PlanRecord) error, record func(Record) error) error {
	if e := s.Features().Exporter; e != nil {
		return e.Export(ctx, plan, record)
	}
	q := Query{Limit: 500, MaxBytes: 256 << 10, Fresh: true}
	for {
		page, err := s.Provider.List(ctx, q)
		if err != nil {
			return err
		}
		for _, l := range page.Items {
			if err := record(Record{License: l}); err != nil {
				return err
			}
		}
		if page.Next.IsZero() {
			return nil
		}
		q.After = page.Next
		q.Fresh = false // The first page has refreshed the whole list.
	}
}
