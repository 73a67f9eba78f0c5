package cache

import (
	"slices"
	"sort"
	"strconv"
	"strings"
	"time"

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
	r := l.rows(q, n)
	return license.Page{Page: cursor.Cut(r.licenses, q.Limit, q.CursorOf), Total: r.total, Version: l.digest + r.clock}
}

// rows is what a list has for a query.
type rows struct {
	// licenses has one more than the query's limit, if there is a next page.
	licenses []license.License
	total    int
	// clock changes whenever a license in the list expires, which changes answers without a write.
	clock string
}

func (l *List) rows(q license.Query, n Narrowing) rows {
	now := time.Now()
	positions, all := l.matching(q, n, now)
	r := rows{total: len(positions), clock: l.clockAt(now)}
	at := func(i int) license.License { return l.licenses[positions[i]] }
	if all {
		r.total = len(l.licenses)
		at = func(i int) license.License { return l.licenses[i] }
	}
	order := orderOf(q)
	if q.ByExpiry() {
		slices.SortFunc(positions, func(a, b int) int { return soonestFirst(l.licenses[a], l.licenses[b]) })
	}
	start := 0
	if !q.After.IsZero() {
		start = sort.Search(r.total, func(i int) bool { return order(q.After, q.CursorOf(at(i))) < 0 })
	}
	end := min(r.total, start+q.Limit+1)
	if all {
		r.licenses = l.licenses[start:end]
		return r
	}
	r.licenses = make([]license.License, end-start)
	for i := range r.licenses {
		r.licenses[i] = at(start + i)
	}
	return r
}

// orderOf returns the function that compares two positions in the query's list.
func orderOf(q license.Query) func(a, b cursor.Cursor) int {
	if q.ByExpiry() {
		return func(a, b cursor.Cursor) int { return newestFirst(b, a) }
	}
	return newestFirst
}

func soonestFirst(a, b license.License) int {
	return newestFirst(cursor.At(*b.Terms.ExpiresAt, b.ID), cursor.At(*a.Terms.ExpiresAt, a.ID))
}

// clockAt returns the number of licenses that have ended, or "" if none has an end.
func (l *List) clockAt(now time.Time) string {
	if len(l.ends) == 0 {
		return ""
	}
	return "-" + strconv.Itoa(sort.Search(len(l.ends), func(i int) bool { return l.ends[i].After(now) }))
}

// matching returns the positions of the licenses that pass every filter, in ascending order. If
// there is no filter, it returns no positions and sets all.
func (l *List) matching(q license.Query, n Narrowing, now time.Time) (positions []int, all bool) {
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
	if q.Status != "" || q.Plan != "" || q.ByExpiry() {
		n.Keep = append(slices.Clip(n.Keep), func(one license.License) bool { return termsMatch(one.Terms, q, now) })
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

// termsMatch applies a query's filters on status, plan and expiry.
func termsMatch(t *license.Terms, q license.Query, now time.Time) bool {
	switch {
	case t == nil,
		q.Status != "" && t.StatusAt(now) != q.Status,
		q.Plan != "" && !strings.EqualFold(t.Follows().ID, q.Plan),
		q.ByExpiry() && t.ExpiresAt == nil,
		q.ExpiresBefore != nil && !t.ExpiresAt.Before(*q.ExpiresBefore),
		q.ExpiresAfter != nil && !t.ExpiresAt.After(*q.ExpiresAfter):
		return false
	}
	return true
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
