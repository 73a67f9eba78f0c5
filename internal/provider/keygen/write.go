package keygen

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/google/uuid"

	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/license"
)

// writeDocument is the body of a write.
type writeDocument struct {
	Data writeResource `json:"data"`
}

type writeResource struct {
	Type          string    `json:"type"`
	ID            uuid.UUID `json:"id,omitzero"`
	Attributes    changes   `json:"attributes"`
	Relationships struct {
		Policy relationship `json:"policy"`
	} `json:"relationships,omitzero"`
}

// changes are a license's attributes as values, so that sending them twice does no more than sending them
// once. Keygen's actions are not like that: a second suspend is refused, and a second renew adds a term.
type changes struct {
	Name        field.Optional[string]     `json:"name,omitzero"`
	Expiry      field.Optional[*time.Time] `json:"expiry,omitzero"`
	MaxMachines field.Optional[*int]       `json:"maxMachines,omitzero"`
	Suspended   field.Optional[bool]       `json:"suspended,omitzero"`
}

func changesOf(c license.Change) changes {
	return changes{Name: c.Name, Expiry: c.Terms.ExpiresAt, MaxMachines: c.Terms.MaxActivations}
}

func removesExpiry(c license.Change) bool {
	return c.Terms.ExpiresAt.Set && c.Terms.ExpiresAt.Value == nil
}

// These refuse what Keygen would take, and then not do.
var (
	errExpiryIsFilled = fault.Invalid("expires_at", "cannot be null in a create, because keygen would apply the policy's duration; leave it out, and change it afterwards")
	errTermWouldStart = fault.Invalid("expires_at", "cannot be null on a policy whose term starts later, because keygen would start a term; send a distant date")
)

// CheckCreate requires the id of a policy.
func (*driver) CheckCreate(c license.Change) error {
	if uuid.Validate(c.Terms.Plan.Value) != nil {
		return fault.Invalid("plan", "must be the id of one of the account's policies, which /api/plans lists")
	}
	return nil
}

// CheckUpdate has nothing to add to the Traits.
func (*driver) CheckUpdate(license.Change) error { return nil }

// Create makes the license whose id the operation decides, or returns it if it exists.
func (d *driver) Create(ctx context.Context, operationID string, c license.Change) (license.License, error) {
	policy, err := uuid.Parse(c.Terms.Plan.Value)
	if err != nil {
		return license.License{}, license.ErrUnknownPlan
	}
	plan, err := d.recentPlan(ctx, policy, prompt)
	switch {
	case errors.Is(err, license.ErrNoSuchPlan):
		return license.License{}, license.ErrUnknownPlan
	case err != nil:
		return license.License{}, err
	case removesExpiry(c) && startsLater(plan):
		return license.License{}, errTermWouldStart
	case removesExpiry(c) && plan.Duration != "":
		return license.License{}, errExpiryIsFilled
	}

	data := writeResource{Type: "licenses", ID: uuidFor(operationID), Attributes: changesOf(c)}
	data.Relationships.Policy.Data = identifier{Type: "policies", ID: policy}
	made, err := one[licenseResource](ctx, d, request{method: http.MethodPost, path: "/licenses", body: &writeDocument{data}})
	if refusal, ok := errors.AsType[*refusalError](err); ok && refusal.isConflict() {
		return d.madeEarlier(ctx, operationID)
	}
	if err != nil {
		return license.License{}, err
	}
	return made.license(plan), nil
}

// madeEarlier returns the license of a create whose id was in use. If that license cannot be read, the
// create has not failed: the request that took the id may be about to commit.
func (d *driver) madeEarlier(ctx context.Context, operationID string) (license.License, error) {
	made, err := d.Get(ctx, license.Handle{ID: d.IDFor(operationID)})
	if errors.Is(err, license.ErrNotFound) {
		err = fault.New(fault.ProviderError, "keygen reported a conflict, but does not show the license")
	}
	if err != nil {
		return license.License{}, fmt.Errorf("%w: %w", license.ErrOutcomeUnknown, err)
	}
	return made, nil
}

// Update implements license.Driver.
func (d *driver) Update(ctx context.Context, h license.Handle, c license.Change) (license.License, error) {
	if removesExpiry(c) {
		current, err := d.Get(ctx, h)
		if err != nil {
			return license.License{}, err
		}
		if startsLater(current.Terms.Plan) {
			return license.License{}, errTermWouldStart
		}
	}
	return d.patch(ctx, h, changesOf(c))
}

// SetSuspended implements license.SuspendingDriver.
func (d *driver) SetSuspended(ctx context.Context, h license.Handle, suspended bool) (license.License, error) {
	return d.patch(ctx, h, changes{Suspended: field.Some(suspended)})
}

func (d *driver) patch(ctx context.Context, h license.Handle, c changes) (license.License, error) {
	path, err := pathOf(h)
	if err != nil {
		return license.License{}, err
	}
	body := &writeDocument{writeResource{Type: "licenses", Attributes: c}}
	changed, err := one[licenseResource](ctx, d, request{method: http.MethodPatch, path: path, body: body})
	if err != nil {
		return license.License{}, err
	}
	plan, err := d.planOf(ctx, changed, prompt)
	if err != nil {
		// The write took effect, so it must not be reported as failed.
		return license.License{}, fmt.Errorf("%w: %w", license.ErrOutcomeUnknown, err)
	}
	return changed.license(plan), nil
}

// Delete implements license.Driver.
func (d *driver) Delete(ctx context.Context, h license.Handle) error {
	path, err := pathOf(h)
	if err != nil {
		return err
	}
	return d.send(ctx, request{method: http.MethodDelete, path: path}, expectNoContent)
}
