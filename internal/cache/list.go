package cache

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"iter"
	"reflect"
	"slices"
	"time"

	"keyward/internal/field"
	"keyward/internal/field/cursor"
	"keyward/internal/license"
)

// These estimate the bytes of memory that a license, a domain and a license's terms use besides
// their text, in structs, index entries and unused map capacity.
const (
	licenseOverhead = 330
	domainOverhead  = 110
	termsOverhead   = 340
)

func sizeOf(l license.License) int {
	size := licenseOverhead + len(l.ID) + len(l.Key) + len(l.Name)
	for _, domain := range l.Domains {
		size += domainOverhead + len(domain)
	}
	if l.Terms != nil {
		size += termsOverhead
	}
	return size
}

// stamp records when a list was fetched, and under which generation.
type stamp struct {
	// generation was read before the fetch began. It is "" if Redis was down.
	generation string
	// fetchedAt is when the fetch began.
	fetchedAt time.Time
}

// List holds all the licenses of one account. It is indexed once and never changes, so finding a
// license or a page does not need a scan or a lock.
type List struct {
	stamp
	licenses []license.License // newest first
	// The indexes hold positions in licenses, in ascending order.
	byID, byKey  map[string]int
	byDomain     map[string][]int
	byProduction map[string][]int
	// ends holds the moments at which licenses expire, soonest first.
	ends []time.Time
	// digest is the same for equal lists, on any replica.
	digest string
	bytes  int
}

func newestFirst(a, b cursor.Cursor) int {
	return cmp.Or(cmp.Compare(b.Micros, a.Micros), cmp.Compare(b.ID, a.ID))
}

// newList sorts licenses, removes duplicates and builds the indexes. It keeps the slice, so the
// caller must not use it afterwards.
func newList(s stamp, licenses []license.License) *List {
	slices.SortFunc(licenses, func(a, b license.License) int { return newestFirst(a.Cursor(), b.Cursor()) })
	licenses = slices.CompactFunc(licenses, func(a, b license.License) bool { return a.ID == b.ID })
	planVersions := sharePlans(licenses)
	n := len(licenses)
	l := &List{
		stamp: s, licenses: licenses, bytes: licenseOverhead,
		byID: make(map[string]int, n), byKey: make(map[string]int, n), byDomain: map[string][]int{}, byProduction: map[string][]int{},
	}
	digest := sha256.New()
	var text []byte
	for position, one := range licenses {
		l.index(position, one)
		text = appendFields(text[:0], one)
		if one.Terms != nil {
			text = append(text, one.Version()+planVersions[one.Terms.Plan]...)
		}
		digest.Write(text)
		l.bytes += sizeOf(one)
	}
	slices.SortFunc(l.ends, time.Time.Compare)
	l.digest = hex.EncodeToString(digest.Sum(nil)[:16])
	return l
}

// sharePlans makes the licenses on equal plans point at one copy. It returns each copy's version.
func sharePlans(licenses []license.License) map[*license.Plan]string {
	latest := map[string]*license.Plan{}
	versions := map[*license.Plan]string{}
	for i, one := range licenses {
		if one.Terms == nil || one.Terms.Plan == nil {
			continue
		}
		terms := *one.Terms
		if known := latest[terms.Plan.ID]; reflect.DeepEqual(known, terms.Plan) {
			terms.Plan = known
			licenses[i].Terms = &terms
		} else {
			latest[terms.Plan.ID] = terms.Plan
			versions[terms.Plan] = terms.Plan.Version()
		}
	}
	return versions
}

func (l *List) index(position int, one license.License) {
	l.byID[one.ID] = position
	if one.Key != "" {
		l.byKey[one.Key] = position
	}
	if one.Terms != nil && one.Terms.EndsAt() != nil {
		l.ends = append(l.ends, *one.Terms.EndsAt())
	}
	for i, domain := range one.Domains {
		domain = license.Comparable(domain)
		if positions := l.byDomain[domain]; len(positions) == 0 || positions[len(positions)-1] != position {
			l.byDomain[domain] = append(positions, position)
		}
		if i == 0 {
			site := license.Site(domain)
			l.byProduction[site] = append(l.byProduction[site], position)
		}
	}
}

// appendFields encodes a license for the list's digest. Each string is preceded by its length, so
// that different licenses never encode alike.
func appendFields(text []byte, l license.License) []byte {
	text = binary.AppendVarint(text, l.CreatedAt.UnixMicro())
	text = binary.AppendVarint(text, int64(len(l.Domains)))
	for _, s := range append([]string{l.ID, l.Name}, l.Domains...) {
		text = append(binary.AppendVarint(text, int64(len(s))), s...)
	}
	return text
}

// Find returns the license with the given id or key.
func (l *List) Find(ref string) (license.License, bool) {
	ref = field.Unwrap(ref)
	position, ok := l.byID[ref]
	if !ok {
		position, ok = l.byKey[ref]
	}
	if !ok {
		return license.License{}, false
	}
	return l.licenses[position], true
}

// All yields the licenses, newest first.
func (l *List) All() iter.Seq[license.License] { return slices.Values(l.licenses) }

// Len returns the number of licenses.
func (l *List) Len() int { return len(l.licenses) }
