package cache

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"slices"
	"time"

	"keyward/internal/field"
	"keyward/internal/field/cursor"
	"keyward/internal/license"
)

// These estimate the bytes of memory that a license and a domain use besides their text, in
// structs, index entries and unused map capacity.
const (
	licenseOverhead = 280
	domainOverhead  = 110
)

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
	byID         map[string]int
	byDomain     map[string][]int
	byProduction map[string][]int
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
	n := len(licenses)
	l := &List{
		stamp: s, licenses: licenses, bytes: licenseOverhead,
		byID: make(map[string]int, n), byDomain: make(map[string][]int, n), byProduction: make(map[string][]int, n),
	}
	digest := sha256.New()
	var text []byte
	for position, one := range licenses {
		l.index(position, one)
		text = appendFields(text[:0], one)
		digest.Write(text)
		l.bytes += len(text) + licenseOverhead + len(one.Domains)*domainOverhead
	}
	l.digest = hex.EncodeToString(digest.Sum(nil)[:16])
	return l
}

func (l *List) index(position int, one license.License) {
	l.byID[one.ID] = position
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
		position, ok = l.byID[license.DeriveID(ref)]
	}
	if !ok {
		return license.License{}, false
	}
	return l.licenses[position], true
}

// Len returns the number of licenses.
func (l *List) Len() int { return len(l.licenses) }
