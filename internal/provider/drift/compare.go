// Package drift lists each outside account now and then, and records what changed
// there that Keyward did not change itself.
package drift

import (
	"maps"
	"slices"
	"time"

	"keyward/internal/event"
	"keyward/internal/license"
	"keyward/internal/provider/operation"
)

// maxChanges bounds the events of one sync. The next one reports the rest.
const maxChanges = 1000

// sites are an account's licenses by id.
type sites map[string]license.License

func same(a, b license.License) bool { return a.Name == b.Name && slices.Equal(a.Domains, b.Domains) }

// differing returns the ids that are not the same in both, sorted.
func (s sites) differing(other sites) (ids []string) {
	for id, l := range s {
		if theirs, ok := other[id]; !ok || !same(l, theirs) {
			ids = append(ids, id)
		}
	}
	for id := range other {
		if _, ok := s[id]; !ok {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}

// change is something that happened at the provider.
type change struct {
	what    event.Type
	license license.License
	// fields and values are only set for a site that changed.
	fields []string
	values event.Difference
}

// comparison is what a new list shows.
type comparison struct {
	// sites is the next baseline. It has none of the writes that ended after the list began.
	sites   sites
	changes []change
	// pending has the writes that are still under way.
	pending []string
	// counts has the number of sites after each of Keyward's own writes.
	counts []count
}

type count struct {
	at    time.Time
	sites int
}

// compare explains a list, which began at a time, by the one before it and by Keyward's
// writes. A site that was being written meanwhile is left for the next list.
func compare(before, listed sites, began time.Time, writes []operation.Operation) comparison {
	c := comparison{sites: maps.Clone(before), pending: []string{}}
	busyIDs, busyClaims := map[string]bool{}, map[string]bool{}
	for _, w := range writes {
		switch {
		case w.FinishedAt == nil:
			c.pending, busyIDs[w.LicenseID] = append(c.pending, w.ID), true
			if w.Kind == operation.Create {
				busyClaims[license.Claim(w.Domain)] = true
			}
		case !w.FinishedAt.Before(began):
			busyIDs[w.LicenseID] = true
		default:
			n := len(c.sites)
			c.sites.apply(w)
			c.counts = append(c.counts, count{*w.FinishedAt, n}, count{*w.FinishedAt, len(c.sites)})
		}
	}
	for _, id := range c.sites.differing(listed) {
		was, known := c.sites[id]
		now, exists := listed[id]
		switch {
		case len(c.changes) == maxChanges:
			return c
		case busyIDs[id], !known && busyClaims[license.Claim(now.ProductionDomain())]:
		case !exists:
			delete(c.sites, id)
			c.changes = append(c.changes, change{what: event.LicenseVanished, license: was})
		case !known:
			c.sites[id], c.changes = now, append(c.changes, change{what: event.LicenseAppeared, license: now})
		default:
			c.sites[id] = now
			c.changes = append(c.changes, change{event.LicenseChanged, now, now.Changes(was), event.Compare(was.Audited(), now.Audited())})
		}
	}
	return c
}

// apply takes only the fields that a write set: the provider's answer may show
// someone else's change as well.
func (s sites) apply(w operation.Operation) {
	l, known := s[w.LicenseID]
	switch {
	case w.Kind == operation.Delete:
		delete(s, w.LicenseID)
	case w.Kind == operation.Create:
		l = *w.License
		l.Tags = nil
		s[l.ID] = l
	case known:
		if w.Change.Name.Set {
			l.Name = w.License.Name
		}
		if w.Change.Domains.Set {
			l.Domains = w.License.Domains
		}
		s[l.ID] = l
	}
}
