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

// What a license and a domain cost beyond their text: structs, index entries
// and the slack of maps.
const licenseOverhead, domainOverhead = 280, 110

// stamp says which state of an account a list shows.
type stamp struct {
	// generation was read before the fetch began. It is "" if Redis was down.
	generation string
	// fetchedAt is when the fetch began.
	fetchedAt time.Time
}

// List is all the licenses of one account. It is indexed once and never
// changes, so no read costs more in a large account than in a small one.
type List struct {
	stamp
	licenses []license.License // newest first
	// The indexes hold places in licenses, in order.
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

// newList takes over licenses, in which a license may repeat.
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
	for place, one := range licenses {
		l.index(place, one)
		text = appendFields(text[:0], one)
		digest.Write(text)
		l.bytes += len(text) + licenseOverhead + len(one.Domains)*domainOverhead
	}
	l.digest = hex.EncodeToString(digest.Sum(nil)[:16])
	return l
}

func (l *List) index(place int, one license.License) {
	l.byID[one.ID] = place
	for i, domain := range one.Domains {
		domain = license.Comparable(domain)
		if places := l.byDomain[domain]; len(places) == 0 || places[len(places)-1] != place {
			l.byDomain[domain] = append(places, place)
		}
		if i == 0 {
			site := license.Site(domain)
			l.byProduction[site] = append(l.byProduction[site], place)
		}
	}
}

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
	place, ok := l.byID[ref]
	if !ok {
		place, ok = l.byID[license.DeriveID(ref)]
	}
	if !ok {
		return license.License{}, false
	}
	return l.licenses[place], true
}

// Len returns the number of licenses.
func (l *List) Len() int { return len(l.licenses) }
