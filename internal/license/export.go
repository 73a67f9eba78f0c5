package license

import "context"

// SeatsPerRecord keeps a Record within the size of a row that can be imported.
const SeatsPerRecord = 20

// Record is a license with what it has in use.
type Record struct {
	License
	Seats  []Activation
	Counts map[string]Count
	// Continued marks a record that only has more seats of the license before it.
	Continued bool
}

// Export visits every plan, and then every license. It is no snapshot, but a license
// that exists throughout is visited once. An outside provider's are fetched anew.
func (s Service) Export(ctx context.Context, plan func(Plan) error, record func(Record) error) error {
	if a, ok := s.Provider.(Authority); ok {
		return a.Export(ctx, plan, record)
	}
	for q := (Query{Limit: 500, MaxBytes: 256 << 10, Fresh: true}); ; q.Fresh = false {
		page, err := s.Provider.List(ctx, q)
		for i := 0; err == nil && i < len(page.Items); i++ {
			err = record(Record{License: page.Items[i]})
		}
		if q.After = page.Next; err != nil || q.After.IsZero() {
			return err
		}
	}
}
