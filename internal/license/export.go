package license

import "context"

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
}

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
func (s Service) Export(ctx context.Context, plan func(Plan) error, record func(Record) error) error {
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
