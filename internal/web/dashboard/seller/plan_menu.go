package seller

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"keyward/internal/field/cursor"
	"keyward/internal/license"
	"keyward/internal/web/dashboard/ui"
)

const (
	// maxMenu is the most plans that a menu offers. With more plans, the user types the code.
	maxMenu = 100
	// sideWait limits how long a page waits for an outside provider to add something that it can do without.
	sideWait = 3 * time.Second
)

// planMenu is the plans that a page offers. It is empty if the user has to type the code.
type planMenu struct {
	// Codes starts with an empty option.
	Codes []string
	// Labels has the name for each code.
	Labels map[string]string
}

func readPlanMenu(v *ui.Visit) (planMenu, error) {
	switch {
	case v.Features().Plans == nil || !v.Can(ui.Reader):
		return planMenu{}, nil
	case v.HasOutsideProvider():
		return outsidePlanMenu(v), nil
	}
	plans, err := v.Licenses.Plans(v.Context(), cursor.Cursor{}, maxMenu)
	if err != nil {
		return planMenu{}, err
	}
	return menuOf(plans), nil
}

// outsidePlanMenu is empty while the provider fails, so that the pages with cached licenses still open.
func outsidePlanMenu(v *ui.Visit) planMenu {
	ctx, cancel := context.WithTimeout(v.Context(), sideWait)
	defer cancel()
	plans, err := v.Licenses.Plans(ctx, cursor.Cursor{}, maxMenu)
	if err != nil {
		return planMenu{}
	}
	return menuOf(plans)
}

// menuOf sorts the plans by name. Plans that share a name also show their codes.
func menuOf(plans cursor.Page[license.Plan]) planMenu {
	if !plans.Next.IsZero() {
		return planMenu{}
	}
	menu := planMenu{Codes: []string{""}, Labels: map[string]string{}}
	namesakes := map[string]int{}
	for _, p := range plans.Items {
		namesakes[p.Name]++
	}
	for _, p := range plans.Items {
		menu.Codes = append(menu.Codes, p.Code)
		menu.Labels[p.Code] = p.Name
		if namesakes[p.Name] > 1 {
			menu.Labels[p.Code] = p.Name + " (" + p.Code + ")"
		}
	}
	slices.SortFunc(menu.Codes, func(a, b string) int {
		return cmp.Compare(strings.ToLower(menu.Labels[a]), strings.ToLower(menu.Labels[b]))
	})
	return menu
}
