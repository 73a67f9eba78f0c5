package cache

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"strings"

	"keyward/internal/field/cursor"
	"keyward/internal/license"
)

// Patched is a fetched list with the writes that Keyward has made since. It shares the fetched
// list, so a write costs no copy of a large account.
type Patched struct {
	base *List
	// written holds the licenses that were created or changed, and replaced the ids of all the
	// licenses that were written to, deleted ones included.
	written  *List
	replaced map[string]bool
	digest   string
}

func newPatched(base *List, writes []license.Written) *Patched {
	p := &Patched{base: base, replaced: map[string]bool{}}
	var written []license.License
	for id, l := range latestOf(writes) {
		p.replaced[id] = true
		if l != nil {
			written = append(written, *l)
		}
	}
	p.written = newList(base.stamp, written)
	ids := strings.Join(slices.Sorted(maps.Keys(p.replaced)), ",")
	sum := sha256.Sum256([]byte(base.digest + p.written.digest + ids))
	p.digest = hex.EncodeToString(sum[:16])
	return p
}

// latestOf returns each license as its last write left it, or nil if it was deleted. A deleted
// license stays deleted, even if another write to it comes later in writes.
func latestOf(writes []license.Written) map[string]*license.License {
	latest := map[string]*license.License{}
	for _, w := range writes {
		if before, seen := latest[w.ID]; !seen || before != nil {
			latest[w.ID] = w.License
		}
	}
	return latest
}

// Page answers a query. The caller must not change the licenses.
func (p *Patched) Page(q license.Query, n Narrowing) license.Page {
	written := p.written.rows(q, n)
	if len(p.replaced) > 0 {
		n.Keep = append(slices.Clip(n.Keep), func(l license.License) bool { return !p.replaced[l.ID] })
	}
	fetched := p.base.rows(q, n)
	rows := slices.Concat(written.licenses, fetched.licenses)
	slices.SortFunc(rows, func(a, b license.License) int { return orderOf(q)(q.CursorOf(a), q.CursorOf(b)) })
	return license.Page{
		Page:    cursor.Cut(rows, q.Limit, q.CursorOf),
		Total:   written.total + fetched.total,
		Version: p.digest + written.clock + fetched.clock,
	}
}
