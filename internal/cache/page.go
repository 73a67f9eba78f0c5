package cache

import (
	"slices"
	"sort"

	"keyward/internal/field/cursor"
	"keyward/internal/license"
)

// Narrowing holds the filters of a query that a list cannot apply by itself, because they depend on
// a consumer's tags. The zero value matches every license.
type Narrowing struct {
	// IDs, if not nil, limits the result to the licenses with these ids.
	IDs []string
	// Keep limits the result to the licenses for which each function returns true.
	Keep []func(license.License) bool
}

// Page answers a query. The caller must not change the licenses.
func (l *List) Page(q license.Query, n Narrowing) license.Page {
	positions, all := l.matching(q, n)
	total := len(positions)
	at := func(i int) license.License { return l.licenses[positions[i]] }
	if all {
		total = len(l.licenses)
		at = func(i int) license.License { return l.licenses[i] }
	}
	start := 0
	if !q.After.IsZero() {
		start = sort.Search(total, func(i int) bool { return newestFirst(q.After, at(i).Cursor()) < 0 })
	}
	end := min(total, start+q.Limit+1)
	rows := l.licenses[start:end]
	if !all {
		rows = make([]license.License, end-start)
		for i := range rows {
			rows[i] = at(start + i)
		}
	}
	return license.Page{Page: cursor.Cut(rows, q.Limit, license.License.Cursor), Total: total, Version: l.digest}
}

// matching returns the positions of the licenses that pass every filter, in ascending order. If
// there is no filter, it returns no positions and sets all.
func (l *List) matching(q license.Query, n Narrowing) (positions []int, all bool) {
	all = true
	narrow := func(to []int) {
		if !all {
			to = slices.DeleteFunc(slices.Clone(to), func(position int) bool {
				_, found := slices.BinarySearch(positions, position)
				return !found
			})
		}
		positions = to
		all = false
	}
	if q.Domain != "" {
		narrow(l.byDomain[q.Domain])
	}
	if q.ProductionDomain != "" {
		narrow(l.byProduction[license.Site(q.ProductionDomain)])
	}
	if n.IDs != nil {
		narrow(l.positionsOf(n.IDs))
	}
	for _, keep := range n.Keep {
		var kept []int
		for position, one := range l.licenses {
			if keep(one) {
				kept = append(kept, position)
			}
		}
		narrow(kept)
	}
	return positions, all
}

func (l *List) positionsOf(ids []string) (positions []int) {
	for _, id := range ids {
		if position, ok := l.byID[id]; ok {
			positions = append(positions, position)
		}
	}
	slices.Sort(positions)
	return positions
}
