package keygen

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"keyward/internal/license"
	"keyward/internal/provider"
)

var (
	_ license.RepeatingDriver  = (*driver)(nil)
	_ license.SuspendingDriver = (*driver)(nil)
	_ license.SeatDriver       = (*driver)(nil)
	_ license.PlanDriver       = (*driver)(nil)
	_ license.CountingDriver   = (*driver)(nil)
	_ license.ExportingDriver  = (*driver)(nil)
)

// driver is a license.Driver for one account and token.
type driver struct {
	guard     *provider.Guard
	accountID string
	// base is the account's URL.
	base  string
	token string

	allowance allowance
	policies  policyCache
}

// Traits implements license.Driver.
func (*driver) Traits() license.Traits {
	return license.Traits{
		Fields: []string{"name", "expires_at", "max_activations", "plan"},
		// Keygen changes a policy in a call of its own, which is not safe to repeat: it may restart the term
		// each time that it arrives.
		Fixed:     []string{"plan"},
		NeedsPlan: true,
	}
}

// Ready implements license.Driver.
func (d *driver) Ready() error { return d.guard.Ready(d.accountID) }

// Get implements license.GettingDriver.
func (d *driver) Get(ctx context.Context, h license.Handle) (license.License, error) {
	found, err := d.find(ctx, h)
	if err != nil {
		return license.License{}, err
	}
	plan, err := d.planOf(ctx, found, prompt)
	if err != nil {
		return license.License{}, err
	}
	return found.license(plan), nil
}

// find reads a license by its id, or by its key if h has no id.
func (d *driver) find(ctx context.Context, h license.Handle) (licenseResource, error) {
	if h.ID != "" || !sendable(h.Key) {
		path, err := pathOf(h)
		if err != nil {
			return licenseResource{}, err
		}
		return one[licenseResource](ctx, d, request{method: http.MethodGet, path: path})
	}
	found, err := one[licenseResource](ctx, d, request{method: http.MethodGet, path: "/licenses/" + url.PathEscape(h.Key)})
	// Keygen takes its own id in place of a key. Any other match comes from a server that reads the path
	// in another way, and must not lead to a write.
	if err == nil && found.Attributes.Key != h.Key && !strings.EqualFold(found.ID.String(), h.Key) {
		return licenseResource{}, license.ErrNotFound
	}
	return found, err
}

// Each implements license.Driver.
func (d *driver) Each(ctx context.Context, visit func(license.License)) (int, error) {
	// The policies are read first, so that the licenses of one list are all compared with the same limits.
	plans, err := d.readPlans(ctx, patient)
	if err != nil {
		return 0, err
	}
	return walk(ctx, d, "/licenses", patient, func(l licenseResource) error {
		plan, ok := plans[l.policy()]
		if !ok {
			added, err := d.planOf(ctx, l, patient)
			if err != nil {
				return err
			}
			plan = added
			plans[l.policy()] = plan
		}
		visit(l.license(plan))
		return nil
	})
}

// Count implements license.CountingDriver.
func (d *driver) Count(ctx context.Context) (int, error) {
	first, err := numberedPage[licenseResource](ctx, d, "/licenses", prompt, 1, 1)
	if err != nil {
		return 0, err
	}
	return *first.Links.Meta.Count, nil
}
