package license

import (
	"crypto/rand"
	"slices"
	"strings"

	"keyward/internal/field"
)

const minKey, maxKey = 6, 2048

// NewKey returns 125 random bits in groups that a person can read out. Base32
// has no 0, 1 or 8 to confuse with O, I and B.
func NewKey() string { return group(rand.Text()) }

func group(t string) string {
	return t[:5] + "-" + t[5:10] + "-" + t[10:15] + "-" + t[15:20] + "-" + t[20:25]
}

func couldBeKey(s string) bool { return minKey <= len(s) && len(s) <= maxKey && field.Visible(s) }

// Spellings returns what an id or a key may stand for. The first that exists is
// meant: the text itself, or else the generated key of which it is a misreading.
func Spellings(ref string) []string {
	ref = field.Unwrap(ref)
	letters := make([]byte, 0, 25)
	for _, c := range []byte(ref) {
		switch misread := strings.IndexByte("018", c); {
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
