package keygen

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/google/uuid"

	"keyward/internal/license"
)

type policyResource struct {
	resource
	Attributes struct {
		Name string `json:"name"`
		// Duration is in seconds, and is 0 if licenses do not expire.
		Duration        int64     `json:"duration"`
		ExpirationBasis string    `json:"expirationBasis"`
		MaxMachines     *int      `json:"maxMachines"`
		Created         time.Time `json:"created"`
	} `json:"attributes"`
}

// plan returns p in Keyward's terms. A policy has no code, so its id stands in.
func (p policyResource) plan() *license.Plan {
	a := p.Attributes
	plan := &license.Plan{
		ID: p.ID.String(), Code: p.ID.String(), Name: a.Name, CreatedAt: a.Created.UTC(),
		Duration: license.PeriodOfSeconds(a.Duration), Starts: license.AtIssue,
		MaxActivations: a.MaxMachines, SeatBy: license.ByFingerprint,
		Entitlements: license.Entitlements{}, FreeHosts: []string{}, Meters: license.Meters{},
	}
	// A term may also start at the first validation, download or use. Keyward has one word for them all.
	if a.ExpirationBasis != "" && a.ExpirationBasis != "FROM_CREATION" {
		plan.Starts = license.AtFirstActivation
	}
	return plan
}

// startsLater reports whether a license without an expiry is waiting for its term to start.
func startsLater(plan *license.Plan) bool {
	return plan.Duration != "" && plan.Starts == license.AtFirstActivation
}

// Plans implements license.PlanDriver.
func (d *driver) Plans(ctx context.Context) ([]license.Plan, error) {
	byID, err := d.readPlans(ctx, prompt)
	if err != nil {
		return nil, err
	}
	plans := make([]license.Plan, 0, len(byID))
	for _, plan := range byID {
		plans = append(plans, *plan)
	}
	return plans, nil
}

// Plan implements license.PlanDriver.
func (d *driver) Plan(ctx context.Context, id string) (license.Plan, error) {
	policy, err := uuid.Parse(id)
	if err != nil {
		return license.Plan{}, license.ErrNoSuchPlan
	}
	plan, err := d.readPlan(ctx, policy, prompt)
	if err != nil {
		return license.Plan{}, err
	}
	return *plan, nil
}

func (d *driver) readPlans(ctx context.Context, p pace) (map[uuid.UUID]*license.Plan, error) {
	plans := map[uuid.UUID]*license.Plan{}
	_, err := walk(ctx, d, "/policies", p, func(policy policyResource) error {
		plans[policy.ID] = d.policies.remember(policy)
		return nil
	})
	return plans, err
}

func (d *driver) readPlan(ctx context.Context, id uuid.UUID, p pace) (*license.Plan, error) {
	policy, err := one[policyResource](ctx, d, request{method: http.MethodGet, path: "/policies/" + id.String(), pace: p})
	if err != nil {
		return nil, err
	}
	return d.policies.remember(policy), nil
}

// recentPlan is like readPlan, but makes no call if the policy was read in the last minute.
func (d *driver) recentPlan(ctx context.Context, id uuid.UUID, p pace) (*license.Plan, error) {
	if plan, ok := d.policies.recall(id); ok {
		return plan, nil
	}
	return d.readPlan(ctx, id, p)
}

// planOf returns the plan of a license's policy.
func (d *driver) planOf(ctx context.Context, l licenseResource, p pace) (*license.Plan, error) {
	plan, err := d.recentPlan(ctx, l.policy(), p)
	if errors.Is(err, license.ErrNoSuchPlan) {
		// The policy has just been deleted, and its licenses are about to follow.
		return policyResource{resource: resource{ID: l.policy()}}.plan(), nil
	}
	return plan, err
}

const (
	policyLife = time.Minute
	// maxPolicies bounds the memory of one account. The cache starts anew when it is full.
	maxPolicies = 1000
)

// policyCache spares most gets and writes a second call. A license cannot be read without its policy, which
// tells whether it has no expiry or has not started. The plans are shared, and must not be changed.
type policyCache struct {
	mu   sync.Mutex
	byID map[uuid.UUID]cachedPolicy
}

type cachedPolicy struct {
	plan   *license.Plan
	readAt time.Time
}

func (c *policyCache) remember(policy policyResource) *license.Plan {
	plan := policy.plan()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byID == nil || len(c.byID) >= maxPolicies {
		c.byID = map[uuid.UUID]cachedPolicy{}
	}
	c.byID[policy.ID] = cachedPolicy{plan: plan, readAt: time.Now()}
	return plan
}

func (c *policyCache) recall(id uuid.UUID) (*license.Plan, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	cached, ok := c.byID[id]
	return cached.plan, ok && time.Since(cached.readAt) < policyLife
}
