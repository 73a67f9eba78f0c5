package license

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/field/cursor"
)

const (
	// MaxSearch is long enough for the longest key, with the line breaks that mail adds.
	MaxSearch = 2 * maxKey
	// ByKey is Match.By for a license that was found by its key or id. The search then tries no other field.
	ByKey = "key or id"
)

// Match is a license that a search found, and the field that led to it.
type Match struct {
	License
	By string
}

// Found is the answer to a search.
type Found struct {
	Matches []Match
	// More has the queries that match more licenses than Matches holds.
	More []Query
	// Cut is set if a fingerprint or the end of a key matches more licenses than Matches holds.
	Cut bool
	// PartsLeftOut is set if whole values matched, so that SearchParts was not tried.
	PartsLeftOut bool
	// Next is where SearchParts goes on, if it has not reached the oldest license.
	Next   cursor.Cursor
	Source Source
}

// Search finds licenses by any text from a customer's mail. It returns up to limit licenses for each value
// that it tries. It tries keys and ids, then the other whole values, and last parts, which no index covers.
func (s Service) Search(ctx context.Context, typed string, limit int) (f Found, err error) {
	if typed = field.Trim(typed); typed == "" || utf8.RuneCountInString(typed) > MaxSearch {
		return f, fault.Invalid("q", "must have 1 to 4,096 characters")
	}
	text := pasted(typed)
	if err := f.addKeyed(ctx, s, text); err != nil || len(f.Matches) > 0 {
		return f, err
	}
	if a := s.Features().Authority; a != nil {
		if err := f.addSeated(ctx, a, text, limit); err != nil {
			return f, err
		}
	}
	if err := f.addListed(ctx, s, searchQueries(text), limit); err != nil {
		return f, err
	}
	if f.PartsLeftOut = len(f.Matches) > 0; !f.PartsLeftOut {
		if f, err = s.SearchParts(ctx, typed, cursor.Cursor{}, limit); err != nil {
			return f, err
		}
	}
	// A short name or number is often the end of some key by chance, so such a match replaces no other.
	err = f.addByKeyEnd(ctx, s, text.keyEnds(), limit)
	return f, err
}

// SearchParts finds the licenses that have the text as a Part, newest first.
func (s Service) SearchParts(ctx context.Context, typed string, after cursor.Cursor, limit int) (f Found, err error) {
	text := cmp.Or(pasted(typed).name(), field.Trim(typed))
	if text == "" || utf8.RuneCountInString(text) > field.MaxName {
		return f, nil
	}
	part, err := NewPart(text)
	if err != nil {
		return f, err
	}
	page, err := s.List(ctx, Query{Part: part, After: after, Limit: limit})
	for _, l := range page.Items {
		f.Matches = append(f.Matches, Match{License: l, By: cmp.Or(part.In(l), "seat label")})
	}
	f.Next = page.Next
	f.Source = page.Source
	return f, err
}

func (f *Found) add(by string, licenses ...License) {
	for _, l := range licenses {
		if !slices.ContainsFunc(f.Matches, func(m Match) bool { return m.ID == l.ID }) {
			f.Matches = append(f.Matches, Match{License: l, By: by})
		}
	}
}

// addKeyed adds the licenses whose keys or ids are in the text, or else those that once had the keys.
func (f *Found) addKeyed(ctx context.Context, s Service, text pasted) error {
	keys, value := text.keys(), field.Unwrap(text.value())
	for _, ref := range distinct(slices.Concat(text.ids(), keys, []string{strings.ToLower(value)})...) {
		switch l, source, err := s.Get(ctx, ref, false); {
		case err == nil:
			f.add(ByKey, l)
			f.Source = source
			if strings.EqualFold(ref, value) {
				return nil // The text holds nothing else.
			}
		case errors.Is(err, ErrNotFound):
		case len(f.Matches) > 0:
			return nil // A provider that is down cannot rule out the other readings of a key that is cached.
		default:
			return err
		}
	}
	a := s.Features().Authority
	if a == nil || len(f.Matches) > 0 {
		return nil
	}
	for _, key := range keys {
		if l, err := a.FormerHolder(ctx, key); err == nil {
			f.add("replaced key", l)
		} else if !errors.Is(err, ErrNotFound) {
			return err
		}
	}
	return nil
}

func (f *Found) addSeated(ctx context.Context, a Authority, text pasted, limit int) error {
	// Where seats go by domain, a site is the name of a seat.
	for _, name := range distinct(slices.Concat([]string{string(text), text.bare()}, text.sites(), text.codes())...) {
		licenses, err := a.SeatedAt(ctx, name, limit+1)
		if err != nil {
			return err
		}
		f.Cut = f.Cut || len(licenses) > limit
		f.add("seat", licenses[:min(limit, len(licenses))]...)
	}
	return nil
}

func (f *Found) addListed(ctx context.Context, s Service, queries []searchQuery, limit int) error {
	for _, q := range queries {
		if s.Features().checkFilters(q.Query) != nil || (q.fallback && len(f.Matches) > 0) {
			continue
		}
		q.Limit = limit
		page, err := s.List(ctx, q.Query)
		if err != nil {
			return err
		}
		f.Source = page.Source
		if !page.Next.IsZero() {
			f.More = append(f.More, q.Query)
		}
		f.add(q.by, page.Items...)
	}
	return nil
}

func (f *Found) addByKeyEnd(ctx context.Context, s Service, ends []string, limit int) error {
	for _, end := range ends {
		page, err := s.List(ctx, Query{KeyEnd: end, Limit: limit})
		if err != nil {
			return err
		}
		f.Cut = f.Cut || !page.Next.IsZero()
		f.add("end of key", page.Items...)
	}
	return nil
}

// searchQuery is one way to read the text of a search. A fallback is tried only if nothing has been found
// yet.
type searchQuery struct {
	Query
	by       string
	fallback bool
}

func searchQueries(text pasted) (all []searchQuery) {
	for _, email := range text.emails() {
		all = append(all, searchQuery{Query: Query{Email: email}, by: "email"})
	}
	for _, reference := range text.references() {
		all = append(all, searchQuery{Query: Query{Reference: reference}, by: "reference"})
	}
	for _, site := range text.sites() {
		all = append(all, domainQueries(site)...)
	}
	return all
}

// domainQueries looks for the site with and without www. As a fallback it looks for up to three parent
// domains, because their licenses cover the site.
func domainQueries(site string) (all []searchQuery) {
	for _, domain := range HostsOf(site) {
		if _, err := Host(domain); err == nil {
			all = append(all, searchQuery{Query: Query{Domain: domain}, by: "domain"})
		}
	}
	for range 3 {
		_, site, _ = strings.Cut(site, ".")
		if _, err := NormalizeDomain(site); err == nil {
			all = append(all, searchQuery{Query: Query{Domain: site}, by: "parent domain", fallback: true})
		}
	}
	return all
}
