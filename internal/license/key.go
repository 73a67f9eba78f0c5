package license

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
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

// CorrectedKey returns a key in the form of a generated key, or "" if it could not be one. Keys with the
// same corrected form would be confused. The SQL function corrected_key repeats this rule.
func CorrectedKey(key string) string {
	letters := make([]byte, 0, 25)
	for _, c := range []byte(key) {
		misread := strings.IndexByte("018", c)
		switch {
		case c == '-':
			continue
		case misread >= 0:
			c = "OIB"[misread]
		case 'a' <= c && c <= 'z':
			c -= 'a' - 'A'
		case (c < 'A' || c > 'Z') && (c < '2' || c > '7'):
			return ""
		}
		letters = append(letters, c)
	}
	if len(letters) != 25 {
		return ""
	}
	return group(string(letters))
}

// HashKey returns what is remembered of a key that was rotated or deleted. All the spellings of a key have
// the same hash. Hashes are stored and exported, so the rule must not change.
func HashKey(key string) string {
	key = field.Unwrap(key)
	sum := sha256.Sum256([]byte(cmp.Or(CorrectedKey(key), key)))
	return hex.EncodeToString(sum[:])
}

// KeyEnd returns the last characters of a key, which tell rows apart and do not give the key away.
func KeyEnd(key string) string { return key[len(key)-min(4, len(key)/2):] }

// Spellings returns the texts to look up for an id or a key, in order of preference. The first
// is the text itself. If the text could be a generated key that was mistyped (in lower case,
// without hyphens, or with 0, 1 and 8 for O, I and B), the corrected key follows.
func Spellings(ref string) []string {
	ref = field.Unwrap(ref)
	if corrected := CorrectedKey(ref); corrected != "" && corrected != ref {
		return []string{ref, corrected}
	}
	return []string{ref}
}
