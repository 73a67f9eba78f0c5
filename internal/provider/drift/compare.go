// Package drift lists each outside account at intervals, and records the changes that were made at
// the provider and not through Keyward.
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

// sites holds an account's licenses by id.
type sites map[string]license.License

func same(a, b license.License) bool {
	return a.Name == b.Name && slices.Equal(a.Domains, b.Domains) && sameTerms(a.TermsOrTags(), b.TermsOrTags())
}

// sameTerms ignores what the clock or a change to a plan does to a license. A provider may not say
// whether a limit on seats is the license's own or its plan's, so either may stay the same.
func sameTerms(a, b *license.Terms) bool {
	return (a.Status == license.Suspended) == (b.Status == license.Suspended) &&
		a.Follows().ID == b.Follows().ID &&
		equalOrNil(a.ExpiresAt, b.ExpiresAt, time.Time.Equal) &&
		(sameLimit(a.MaxActivations, b.MaxActivations) || sameLimit(a.SeatLimit(), b.SeatLimit()))
}

func sameLimit(a, b *int) bool { return equalOrNil(a, b, func(x, y int) bool { return x == y }) }

func equalOrNil[T any](a, b *T, equal func(T, T) bool) bool {
	return a == b || (a != nil && b != nil && equal(*a, *b))
}

// differing returns the sorted ids of the licenses that differ between s and other, or are in only
// one of them.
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

// change is a change to one license that was made directly at the provider.
type change struct {
	what    event.Type
	license license.License
	// fields and values are only set for a site that changed.
	fields []string
	values event.Difference
}

// comparison is the result of comparing a new list with the baseline, which is the account as the
// last sync left it.
type comparison struct {
	// sites is the next baseline. It leaves out Keyward's writes that finished after the listing
	// began.
	sites   sites
	changes []change
	// pending holds the ids of the operations that have not finished.
	pending []string
	// counts holds the number of sites before and after each of Keyward's own writes, for the
	// inventory.
	counts []count
}

type count struct {
	at    time.Time
	sites int
}

// compare finds the changes that were made directly at the provider. It applies Keyward's own
// writes to the baseline, before, and reports how listed differs from the result.
//
// began is when the listing began. The list may or may not show a write that had not finished by
// then, so the site of such a write is left for the next sync.
func compare(driver license.Driver, before, listed sites, began time.Time, writes []operation.Operation) comparison {
	c := comparison{sites: maps.Clone(before), pending: []string{}}
	busyIDs := map[string]bool{}
	busyClaims := map[string]bool{}
	for _, w := range writes {
		switch {
		case w.FinishedAt == nil:
			c.pending = append(c.pending, w.ID)
			busyIDs[w.LicenseID] = true
			if w.Kind != operation.Create {
				continue
			}
			if repeating, ok := driver.(license.RepeatingDriver); ok {
				busyIDs[repeating.IDFor(w.ID)] = true
			} else {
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
			// Keyward may have made this change itself. The next sync will tell.
		case !exists:
			delete(c.sites, id)
			c.changes = append(c.changes, change{what: event.LicenseVanished, license: was})
		case !known:
			c.sites[id] = now
			c.changes = append(c.changes, change{what: event.LicenseAppeared, license: now})
		default:
			c.sites[id] = now
			c.changes = append(c.changes, change{
				what:    event.LicenseChanged,
				license: now,
				fields:  now.Changes(was),
				values:  event.Compare(was.Audited(), now.Audited()),
			})
		}
	}
	return c
}

// apply applies one of Keyward's writes to s. The provider's response to an update may also show
// someone else's change, so only the fields that the update set are copied.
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
		s[l.ID] = w.Change.AsIn(*w.License).LaidOver(l)
	}
}
