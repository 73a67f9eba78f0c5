package license

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"keyward/internal/fault"
	"keyward/internal/field"
)

const (
	// MaxSearch is long enough for the longest key, with the line breaks that mail adds.
	MaxSearch = 2 * maxKey
	// ByKey is Match.By for a license that was found by its key or id. The search stops at such a match.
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
	// More has the queries that may match more licenses than Matches holds.
	More []Query
	// Cut is set if the fingerprint has a seat on more licenses than Matches holds.
	Cut    bool
	Source Source
}

// Search finds licenses by any text from a customer's mail. It returns up to limit licenses for each field
// that it tries.
func (s Service) Search(ctx context.Context, typed string, limit int) (f Found, err error) {
	if typed = field.Trim(typed); typed == "" || len(typed) > MaxSearch {
		return f, fault.Invalid("q", "must have 1 to 4,096 characters")
	}
	bare := trimPunctuation(typed)
	for _, ref := range possibleRefs(typed) {
		if l, source, err := s.Get(ctx, ref, false); !errors.Is(err, ErrNotFound) {
			return Found{Matches: []Match{{License: l, By: ByKey}}, Source: source}, err
		}
	}
	features := s.Features()
	if a := features.Authority; a != nil {
		for _, key := range possibleRefs(typed) {
			if l, err := a.FormerHolder(ctx, key); !errors.Is(err, ErrNotFound) {
				return Found{Matches: []Match{{License: l, By: "replaced key"}}}, err
			}
		}
		if err := f.addSeated(ctx, a, limit, typed, bare); err != nil {
			return f, err
		}
	}
	for _, q := range searchQueries(typed, bare) {
		if features.checkFilters(q.Query) != nil {
			continue
		}
		if q.fallback && len(f.Matches) > 0 {
			if q.Search == typed {
				f.More = append(f.More, q.Query)
			}
			continue
		}
		q.Limit = limit
		page, err := s.List(ctx, q.Query)
		if err != nil {
			return f, err
		}
		f.Source = page.Source
		if !page.Next.IsZero() {
			f.More = append(f.More, q.Query)
		}
		f.add(q.by, page.Items)
	}
	return f, nil
}

func (f *Found) add(by string, licenses []License) {
	for _, l := range licenses {
		if !slices.ContainsFunc(f.Matches, func(m Match) bool { return m.ID == l.ID }) {
			f.Matches = append(f.Matches, Match{License: l, By: by})
		}
	}
}

func (f *Found) addSeated(ctx context.Context, a Authority, limit int, typed, bare string) error {
	host, _ := Host(bare) // Where seats go by domain, a site is the name of a seat.
	for _, name := range distinct(typed, bare, Site(host)) {
		licenses, err := a.SeatedAt(ctx, name, limit+1)
		if err != nil {
			return err
		}
		f.Cut = f.Cut || len(licenses) > limit
		f.add("seat", licenses[:min(limit, len(licenses))])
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

func searchQueries(typed, bare string) (all []searchQuery) {
	email, notAnAddress := field.Email(address.FindString(bare))
	if notAnAddress != nil {
		email, notAnAddress = field.Email(typed) // The pattern finds no address that has quotes.
	}
	if notAnAddress == nil {
		all = append(all, searchQuery{Query: Query{Email: email}, by: "email"})
	}
	order := strings.TrimPrefix(bare, "#")
	for _, reference := range distinct(typed, bare, order, strings.ToUpper(order), strings.ToLower(order)) {
		if reference != "" {
			all = append(all, searchQuery{Query: Query{Reference: reference}, by: "reference"})
		}
	}
	if host, err := Host(bare); err == nil {
		all = append(all, domainQueries(Site(host))...)
	}
	// A search by name scans the table, so it runs only if the indexed fields found nothing.
	for _, name := range distinct(typed, strings.Join(strings.Fields(bare), " ")) {
		if name != "" {
			all = append(all, searchQuery{Query: Query{Search: name}, by: "name", fallback: true})
		}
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

var (
	// replyMarks start the lines of a mail that is quoted.
	replyMarks = regexp.MustCompile(`(?m)^[>\s]+`)
	// label is what may stand before a key, such as "License key: ".
	label   = regexp.MustCompile(`^[\pL ]{2,40}:\s+`)
	address = regexp.MustCompile(`[^\s<>()\[\],;:"]+@[^\s<>()\[\],;:"]+`)
)

// trimPunctuation drops the quotes and punctuation that are often copied along with a value.
func trimPunctuation(typed string) string {
	return field.Trim(strings.Trim(field.Trim(typed), "\"'“”„‘’«»`*<>()[].,;:!?"))
}

// trimMailText drops the reply marks, the label and the punctuation around a key or an id that was copied
// from a mail.
func trimMailText(typed string) string {
	return trimPunctuation(label.ReplaceAllString(replyMarks.ReplaceAllString(typed, ""), ""))
}

// possibleRefs returns the keys or ids that a pasted text may stand for, the likeliest first.
func possibleRefs(typed string) []string {
	cut := trimMailText(typed)
	return distinct(field.Unwrap(typed), field.Unwrap(cut), strings.ToLower(field.Unwrap(cut)))
}

// distinct drops repeated spellings, because each spelling costs a query.
func distinct(spellings ...string) (kept []string) {
	for _, s := range spellings {
		if !slices.Contains(kept, s) {
			kept = append(kept, s)
		}
	}
	return kept
}
