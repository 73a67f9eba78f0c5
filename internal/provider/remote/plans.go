package remote

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"keyward/internal/field"
	"keyward/internal/field/cursor"
	"keyward/internal/license"
)

// planReader is the license.PlanReader of a driver that has plans.
type planReader struct {
	Provider
	driver license.PlanDriver
}

// Plans implements license.PlanReader.
func (p planReader) Plans(ctx context.Context, after cursor.Cursor, limit int) (cursor.Page[license.Plan], error) {
	plans, err := p.Cache.Plans(ctx, p.Account.ID, p.driver)
	return pageOf(plans, license.Plan.Cursor, after, limit), err
}

// Plan implements license.PlanReader. It asks the provider about a plan that is not in the cache,
// because the plan may be new.
func (p planReader) Plan(ctx context.Context, ref string) (license.Plan, error) {
	ref = field.Unwrap(ref)
	plans, err := p.Cache.Plans(ctx, p.Account.ID, p.driver)
	if err != nil {
		return license.Plan{}, err
	}
	if i := slices.IndexFunc(plans, func(plan license.Plan) bool { return strings.EqualFold(plan.ID, ref) }); i >= 0 {
		return plans[i], nil
	}
	return p.driver.Plan(ctx, ref)
}

// pageOf returns the items that follow a cursor, newest first. It does not change all.
func pageOf[T any](all []T, cursorOf func(T) cursor.Cursor, after cursor.Cursor, limit int) cursor.Page[T] {
	newestFirst := func(a, b cursor.Cursor) int { return cmp.Or(cmp.Compare(b.Micros, a.Micros), cmp.Compare(b.ID, a.ID)) }
	rest := slices.DeleteFunc(slices.Clone(all), func(item T) bool { return !after.IsZero() && newestFirst(cursorOf(item), after) <= 0 })
	slices.SortFunc(rest, func(a, b T) int { return newestFirst(cursorOf(a), cursorOf(b)) })
	return cursor.Cut(rest, limit, cursorOf)
}
