package cache

import (
	"slices"
	"sort"

	"keyward/internal/field/cursor"
	"keyward/internal/license"
)

// Narrowing is the filters of a query that a list cannot apply by itself. The zero one matches all.
type Narrowing struct {
	// IDs, unless it is nil, has the only licenses that may match.
	IDs []string
	// Keep, unless it is nil, is asked about each license that is left.
	Keep func(license.License) bool
}

// Page answers a query. The caller must not change the licenses.
func (l *List) Page(q license.Query, n Narrowing) license.Page {
	places, all := l.matching(q, n)
	total, at := len(places), func(i int) license.License { return l.licenses[places[i]] }
	if all {
		total, at = len(l.licenses), func(i int) license.License { return l.licenses[i] }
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

// matching returns the places that pass every filter, in order, unless there is no filter.
func (l *List) matching(q license.Query, n Narrowing) (places []int, all bool) {
	all = true
	narrow := func(to []int) {
		if !all {
			to = slices.DeleteFunc(slices.Clone(to), func(place int) bool {
				_, found := slices.BinarySearch(places, place)
				return !found
			})
		}
		places, all = to, false
	}
	if q.Domain != "" {
		narrow(l.byDomain[q.Domain])
	}
	if q.ProductionDomain != "" {
		narrow(l.byProduction[license.Site(q.ProductionDomain)])
	}
	if n.IDs != nil {
		narrow(l.placesOf(n.IDs))
	}
	if n.Keep != nil {
		var kept []int
		for place, one := range l.licenses {
			if n.Keep(one) {
				kept = append(kept, place)
			}
		}
		narrow(kept)
	}
	return places, all
}

func (l *List) placesOf(ids []string) (places []int) {
	for _, id := range ids {
		if place, ok := l.byID[id]; ok {
			places = append(places, place)
		}
	}
	slices.Sort(places)
	return places
}
