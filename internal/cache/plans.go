package cache

import (
	"context"
	"slices"
	"time"

	"keyward/internal/fault"
	"keyward/internal/license"
	"keyward/internal/observe/stopwatch"
)

// maxPlans bounds the plans of all accounts that a replica keeps.
const maxPlans = 20_000

type planList struct {
	plans     []license.Plan
	fetchedAt time.Time
}

// Plans returns an account's plans, newest first. The caller must not change them. Keyward never
// writes an outside provider's plans, so only their age outdates them. If the provider fails, older
// plans serve for StaleFor.
func (c *Cache) Plans(ctx context.Context, account string, driver license.PlanDriver) ([]license.Plan, error) {
	last, _ := c.plans.Get(account)
	overdue := time.Since(last.fetchedAt.Add(c.settings.TTL(account)))
	if overdue < 0 {
		return last.plans, nil
	}
	usable := overdue < c.settings.StaleFor
	var tooSlow <-chan time.Time
	if usable {
		tooSlow = time.After(c.settings.StaleWait)
	}
	defer stopwatch.Add(ctx, time.Now())
	select {
	case got := <-c.getting.DoChan("plans:"+account, func() (any, error) { return c.fetchPlans(c.detach(ctx), account, driver) }):
		if got.Err == nil || !usable || fault.Is(got.Err, fault.ProviderAuthFailed) {
			return got.Val.([]license.Plan), got.Err
		}
	case <-tooSlow:
	case <-ctx.Done():
		return nil, errTooSlow
	}
	return last.plans, nil
}

func (c *Cache) fetchPlans(ctx context.Context, account string, driver license.PlanDriver) ([]license.Plan, error) {
	began := time.Now()
	plans, err := driver.Plans(ctx)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(plans, func(a, b license.Plan) int { return newestFirst(a.Cursor(), b.Cursor()) })
	c.plans.Set(account, planList{plans: plans, fetchedAt: began}, len(plans)+1)
	return plans, nil
}
