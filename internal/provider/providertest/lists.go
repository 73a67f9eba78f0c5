package providertest

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/license"
)

// fill creates n licenses, and returns them in the order of a list. A provider's
// clock may be coarse, so the id breaks ties.
func fill(a account, n int) []license.License {
	a.t.Helper()
	made := make([]license.License, n)
	for i := range made {
		made[i] = a.create(fmt.Sprintf("site%d.example", i))
	}
	slices.SortFunc(made, func(x, y license.License) int {
		return cmp.Or(y.CreatedAt.Compare(x.CreatedAt), cmp.Compare(y.ID, x.ID))
	})
	return made
}

func newestFirst(a account) {
	want := fill(a, 5)
	page := a.list(license.Query{Limit: len(want)})
	assert.Equal(a.t, want, page.Items)
	assert.Zero(a.t, page.Next, "a full last page has no successor")
}

func paging(a account) {
	want := fill(a, 7)
	var seen []license.License
	late := map[string]bool{}
	q := license.Query{Limit: 2}
	for n := 0; ; n++ {
		require.Less(a.t, n, 20, "the list never ends")
		page := a.list(q)
		seen = append(seen, page.Items...)
		q.After = page.Next
		if q.After.IsZero() {
			break
		}
		require.Len(a.t, page.Items, q.Limit)
		late[a.create(fmt.Sprintf("late%d.example", n)).ID] = true
		if n == 1 {
			a.delete(q.After.ID)
		}
	}
	// A license that was created during the walk may have the same time as the cursor, and so may show up.
	seen = slices.DeleteFunc(seen, func(l license.License) bool { return late[l.ID] })
	assert.Equal(a.t, want, seen)
}

func filters(a account) {
	first := a.create("a.example", "shared.example")
	second := a.create("b.example", "a.example", "shared.example")
	a.create("shop.a.example")
	for q, want := range map[license.Query][]license.License{
		{Domain: "a.example"}:                                     {first, second},
		{Domain: "b.example"}:                                     {second},
		{Domain: "www.a.example"}:                                 nil,
		{ProductionDomain: "a.example"}:                           {first},
		{ProductionDomain: "shared.example"}:                      nil,
		{Domain: "shared.example", ProductionDomain: "b.example"}: {second},
		{Domain: "b.example", ProductionDomain: "a.example"}:      nil,
	} {
		q.Limit = 10
		assert.ElementsMatch(a.t, want, a.list(q).Items, "%+v", q)
	}

	one := a.list(license.Query{Domain: "shared.example", Limit: 1})
	two := a.list(license.Query{Domain: "shared.example", Limit: 1, After: one.Next})
	assert.ElementsMatch(a.t, []license.License{first, second}, slices.Concat(one.Items, two.Items))
	assert.Zero(a.t, two.Next)
}

func version(a account) {
	kept := a.create("a.example")
	last := a.all().Version
	assert.Equal(a.t, last, a.all().Version, "nothing changed")
	changedBy := func(write string) {
		a.t.Helper()
		now := a.all().Version
		assert.NotEqual(a.t, last, now, write)
		last = now
	}

	added := a.create("b.example")
	changedBy("create")
	a.update(kept.ID, rename)
	changedBy("update")
	a.delete(added.ID)
	changedBy("delete")
}
