package remote

import (
	"context"

	"keyward/internal/field/cursor"
	"keyward/internal/license"
)

// exporter adds a consumer's tags to a driver's export.
type exporter struct {
	Provider
	driver license.ExportingDriver
}

// Export implements license.Exporter.
func (e exporter) Export(ctx context.Context, plan func(license.PlanRecord) error, record func(license.Record) error) error {
	set, _, err := e.Tags.Read(ctx, e.ConsumerID)
	if err != nil {
		return err
	}
	return e.driver.Export(ctx, plan, func(r license.Record) error {
		if r.Continued {
			return record(r)
		}
		// A license without terms gets the tags alone, so they can be told from what the provider has.
		bare := cursor.Page[license.License]{Items: []license.License{{ID: r.ID}}}
		tagged, err := set.Tag(ctx, license.Page{Page: bare}, license.Query{})
		if err != nil {
			return err
		}
		var tags license.Tags
		if found := tagged.Items[0].Tags; found != nil {
			tags = *found
		}
		if err := r.AddTags(tags); err != nil {
			return err
		}
		return record(r)
	})
}
