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
	// MaxSearch has room for the longest key, as mail wraps it.
	MaxSearch = 2 * maxKey
	// ByKey is the Match that ends a search.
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
	// More has the queries that may match more licenses than were taken.
	More []Query
	// Cut is set if more licenses have a seat of that fingerprint than were taken.
	Cut    bool
	Source Source
}

// Search finds licenses by whatever a customer's mail holds: up to limit for each field.
func (s Service) Search(ctx context.Context, typed string, limit int) (f Found, err error) {
	if typed = field.Trim(typed); typed == "" || len(typed) > MaxSearch {
		return f, fault.Invalid("q", "must have 1 to 4,096 characters")
	}
	bare := bareOf(typed)
	for _, ref := range pasted(typed) {
		if l, source, err := s.Get(ctx, ref, false); !errors.Is(err, ErrNotFound) {
			return Found{Matches: []Match{{l, ByKey}}, Source: source}, err
		}
	}
	if a, ok := s.Provider.(Authority); ok {
		if err := f.addSeated(ctx, a, limit, typed, bare); err != nil {
			return f, err
		}
	}
	for _, lead := range leads(typed, bare) {
		if lead.fallback && len(f.Matches) > 0 {
			if lead.Search == typed {
				f.More = append(f.More, lead.Query)
			}
			continue
		}
		lead.Limit = limit
		page, err := s.List(ctx, lead.Query)
		if err != nil {
			return f, err
		}
		if f.Source = page.Source; !page.Next.IsZero() {
			f.More = append(f.More, lead.Query)
		}
		f.add(lead.by, page.Items)
	}
	return f, nil
}

func (f *Found) add(by string, licenses []License) {
	for _, l := range licenses {
		if !slices.ContainsFunc(f.Matches, func(m Match) bool { return m.ID == l.ID }) {
			f.Matches = append(f.Matches, Match{l, by})
		}
	}
}

func (f *Found) addSeated(ctx context.Context, a Authority, limit int, typed, bare string) error {
	host, _ := Host(bare) // a site may be a seat too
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

// lead is a query that a text may stand for. A fallback is tried only if nothing has been found.
type lead struct {
	Query
	by       string
	fallback bool
}

func leads(typed, bare string) (all []lead) {
	email, notAnAddress := field.Email(address.FindString(bare))
	if notAnAddress == nil {
		all = append(all, lead{Query: Query{Email: email}, by: "email"})
	}
	order := strings.TrimPrefix(bare, "#")
	for _, reference := range distinct(typed, bare, order, strings.ToUpper(order), strings.ToLower(order)) {
		if reference != "" {
			all = append(all, lead{Query: Query{Reference: reference}, by: "reference"})
		}
	}
	if host, err := Host(bare); err == nil {
		all = append(all, domainLeads(Site(host))...)
	}
	// Names are scanned, which nothing that an index found has to wait for.
	for _, name := range distinct(typed, strings.Join(strings.Fields(bare), " ")) {
		if name != "" {
			all = append(all, lead{Query{Search: name}, "name", true})
		}
	}
	return all
}

// domainLeads has the site in both spellings, and then the few domains above it, whose licenses cover it.
func domainLeads(site string) (all []lead) {
	for _, domain := range HostsOf(site) {
		if _, err := Host(domain); err == nil {
			all = append(all, lead{Query: Query{Domain: domain}, by: "domain"})
		}
	}
	for range 3 {
		_, site, _ = strings.Cut(site, ".")
		if _, err := NormalizeDomain(site); err == nil {
			all = append(all, lead{Query{Domain: site}, "parent domain", true})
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

// bareOf drops the punctuation of a sentence, which is often copied with what it surrounds.
func bareOf(typed string) string {
	return field.Trim(strings.Trim(field.Trim(typed), "\"'“”„‘’«»`*<>()[].,;:!?"))
}

// outOfMail drops what a key or an id is copied with.
func outOfMail(typed string) string {
	return bareOf(label.ReplaceAllString(replyMarks.ReplaceAllString(typed, ""), ""))
}

// pasted returns what a key or an id may be, the likeliest first.
func pasted(typed string) []string {
	cut := outOfMail(typed)
	return distinct(field.Unwrap(typed), field.Unwrap(cut), strings.ToLower(field.Unwrap(cut)))
}

// distinct drops the spellings that came earlier, since each costs a query.
func distinct(spellings ...string) (kept []string) {
	for _, s := range spellings {
		if !slices.Contains(kept, s) {
			kept = append(kept, s)
		}
	}
	return kept
}
