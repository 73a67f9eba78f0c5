package license

import (
	"slices"

	"keyward/internal/field"
)

// This file is what a Change means for the fields that an outside provider keeps.

// LaidOver returns l as its provider should show it after c.
func (c Change) LaidOver(l License) License {
	l.Name = c.Name.Or(l.Name)
	l.Domains = c.Domains.Or(l.Domains)
	set := c.Terms
	if !set.ExpiresAt.Set && !set.MaxActivations.Set && !set.Plan.Set && !set.Suspended.Set {
		return l
	}
	t := Terms{Status: Active}
	if l.Terms != nil {
		t = *l.Terms
	}
	t.ExpiresAt = set.ExpiresAt.Or(t.ExpiresAt)
	t.MaxActivations = set.MaxActivations.Or(t.MaxActivations)
	if set.Plan.Set {
		t.Plan = &Plan{ID: set.Plan.Value, Code: set.Plan.Value}
	}
	if set.Suspended.Set {
		t.Status = Active
	}
	if set.Suspended.Value {
		t.Status = Suspended
	}
	l.Terms = &t
	return l
}

// AsIn returns a change that sets the same fields as c, to the values that l has. A provider's answer to a
// write may also show someone else's change, and AsIn picks out the write's own.
func (c Change) AsIn(l License) Change {
	t := l.TermsOrTags()
	replace(&c.Name, l.Name)
	replace(&c.Domains, l.Domains)
	replace(&c.Terms.ExpiresAt, t.ExpiresAt)
	replace(&c.Terms.MaxActivations, t.MaxActivations)
	replace(&c.Terms.Plan, t.Follows().ID)
	replace(&c.Terms.Suspended, t.Status == Suspended)
	return c
}

func replace[T any](f *field.Optional[T], value T) {
	if f.Set {
		f.Value = value
	}
}

// ShowsIn reports whether l has the values that c sets, apart from the tags.
func (c Change) ShowsIn(l License) bool {
	same := func(ours, theirs string) bool { return ours == Comparable(theirs) }
	if c.Domains.Set && !slices.EqualFunc(c.Domains.Value, l.Domains, same) {
		return false
	}
	c.Domains = field.Optional[[]string]{}
	return len(c.LaidOver(l).Changes(l)) == 0
}

// IsBare reports whether l has nothing but its id and key.
func (l License) IsBare() bool { return l.Name == "" && len(l.Domains) == 0 && l.Terms == nil }
