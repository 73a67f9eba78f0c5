package license

import (
	"crypto/rand"
	"slices"
	"strings"

	"keyward/internal/field"
)

const (
	minKey = 6
	maxKey = 2048
)

// NewKey returns 125 random bits in groups that a person can read out. Base32
// has no 0, 1 or 8 to confuse with O, I and B.
func NewKey() string { return group(rand.Text()) }

func group(t string) string {
	return t[:5] + "-" + t[5:10] + "-" + t[10:15] + "-" + t[15:20] + "-" + t[20:25]
}

func couldBeKey(s string) bool { return minKey <= len(s) && len(s) <= maxKey && field.Visible(s) }

// Spellings returns the texts to look up for an id or a key, in order of preference. The first
// is the text itself. If the text could be a generated key that was mistyped (in lower case,
// without hyphens, or with 0, 1 and 8 for O, I and B), the corrected key follows.
func Spellings(ref string) []string {
	ref = field.Unwrap(ref)
	letters := make([]byte, 0, 25)
	for _, c := range []byte(ref) {
		misread := strings.IndexByte("018", c)
		switch {
		case c == '-':
			continue
		case misread >= 0:
			c = "OIB"[misread]
		case 'a' <= c && c <= 'z':
			c -= 'a' - 'A'
		case (c < 'A' || c > 'Z') && (c < '2' || c > '7'):
			return []string{ref}
		}
		letters = append(letters, c)
	}
	if len(letters) != 25 {
		return []string{ref}
	}
	return slices.Compact([]string{ref, group(string(letters))})
}
