package keygen

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"keyward/internal/license"
	"keyward/internal/provider/keygen/convert"
)

// Export implements license.ExportingDriver.
func (d *driver) Export(ctx context.Context, plan func(license.PlanRecord) error, record func(license.Record) error) error {
	return convert.Export(ctx, exportSource{d}, plan, record)
}

// exportSource is a convert.Account that leaves a part of the rate limit to other requests.
type exportSource struct{ driver *driver }

// anyResource is a resource of any kind, with its parts undecoded.
type anyResource struct {
	resource
	Attributes    jsontext.Value `json:"attributes"`
	Relationships jsontext.Value `json:"relationships"`
}

func (s exportSource) List(ctx context.Context, path string, visit func(convert.Resource) error) error {
	_, err := walk(ctx, s.driver, path, patient, func(r anyResource) error {
		return visit(convert.Resource{ID: r.ID, Attributes: r.Attributes, Relationships: r.Relationships})
	})
	return err
}

func (exportSource) LicenseID(id uuid.UUID) string { return LicenseID(id) }
