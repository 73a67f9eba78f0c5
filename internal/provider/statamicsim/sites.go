package statamicsim

import (
	"crypto/rand"
	"slices"
	"strings"
	"time"
)

// Site is one license.
type Site struct {
	Name      string    `json:"name"`
	Key       string    `json:"key"`
	Domains   []string  `json:"domains"`
	CreatedAt time.Time `json:"created_at"`
}

// Add gives an account sites as if they had been made by hand: unvalidated, and
// not counted as calls. It returns them as stored, with a missing key or time
// filled in and times cut to the second, as the API gives them.
func (s *Simulator) Add(token string, sites ...Site) []Site {
	records := make([]record, len(sites))
	for i, site := range sites {
		records[i] = newRecord(site)
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	s.commit(token, append(s.accounts[token], records...))
	return sitesOf(records)
}

// Replace changes the site with the same key, as if by hand. An unknown key changes nothing.
func (s *Simulator) Replace(token string, site Site) {
	s.mu.Lock()
	defer s.mu.Unlock()
	records := s.accounts[token]
	if i := indexOf(records, site.Key); i >= 0 {
		records[i] = newRecord(site)
		s.commit(token, records)
	}
}

// Remove deletes a site as if by hand. An unknown key changes nothing.
func (s *Simulator) Remove(token, key string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.delete(token, key)
}

// Sites returns a copy of an account's sites, in the order they were added.
func (s *Simulator) Sites(token string) []Site {
	s.mu.Lock()
	defer s.mu.Unlock()
	return sitesOf(s.accounts[token])
}

// record is a site with its JSON. A site is encoded once, when it is written, so serving a long
// list only copies bytes. Benchmarks then measure the driver and not the simulator.
type record struct {
	site Site
	wire []byte
}

func newRecord(site Site) record {
	if site.Key == "" {
		site.Key = strings.ToLower(rand.Text()[:16]) // as in the documented samples
	}
	if site.CreatedAt.IsZero() {
		site.CreatedAt = time.Now()
	}
	// Assumption: the API's times, which have no zone, are in UTC.
	site.CreatedAt = site.CreatedAt.UTC().Truncate(time.Second)
	// Assumption: a site without domains has an empty array, not null.
	site.Domains = append([]string{}, site.Domains...)

	return record{site, encode(wireSite{
		Name:      site.Name,
		Key:       site.Key,
		Domains:   site.Domains,
		CreatedAt: site.CreatedAt.Format(time.DateTime),
	})}
}

func sitesOf(records []record) []Site {
	sites := make([]Site, len(records))
	for i, r := range records {
		sites[i] = r.site
		sites[i].Domains = slices.Clone(r.site.Domains)
	}
	return sites
}

func indexOf(records []record, key string) int {
	return slices.IndexFunc(records, func(r record) bool { return r.site.Key == key })
}
