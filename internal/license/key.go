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

// maxForeignKey leaves room for a signed key with 16 KiB of data.
const maxForeignKey = 32 << 10

// StoredKey returns the form in which a key is stored and looked up. Another server may have issued a key
// that is too long for an index, is not ASCII, or looks like an id. Its digest stands in for such a key.
func StoredKey(key string) string {
	key = field.Unwrap(key)
	if (couldBeKey(key) && !IsID(key)) || len(key) < minKey || len(key) > maxForeignKey {
		return key
	}
	return digest(key)
}

// CanImportKey reports whether a key in an export will be accepted.
func CanImportKey(key string) bool { return couldBeKey(StoredKey(key)) }

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "sha256:" + hex.EncodeToString(sum[:])
}

// CorrectedKey returns the form that all spellings of a key share. A key that could be a generated
// one, however mistyped, gets the form of a generated key. Any other key is put in upper case, without
// hyphens. The SQL function corrected_key repeats this rule.
func CorrectedKey(key string) string {
	return cmp.Or(asGenerated(key), strings.ToUpper(strings.ReplaceAll(key, "-", "")))
}

// asGenerated returns a key in the form of a generated key, or "" if it could not be one. It allows for
// lower case, missing hyphens, and 0, 1 and 8 in place of O, I and B.
func asGenerated(key string) string {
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
	sum := sha256.Sum256([]byte(CorrectedKey(key)))
	return hex.EncodeToString(sum[:])
}

const keyEndLength = 4

// KeyEnd returns the last characters of a key, which tell rows apart and do not give the key away.
func KeyEnd(key string) string { return key[len(key)-min(keyEndLength, len(key)/2):] }

// HasKeyEnd reports whether a key ends in a text, however either is spelled. The SQL function key_letters
// repeats this rule.
func HasKeyEnd(key, end string) bool {
	return strings.HasSuffix(keyLetters.Replace(strings.ToUpper(key)), keyLetters.Replace(strings.ToUpper(end)))
}

var keyLetters = strings.NewReplacer("0", "O", "1", "I", "8", "B", "-", "")

// Spellings returns the two texts by which an id or a key is looked up: the text itself, and its CorrectedKey.
func Spellings(ref string) []string {
	ref = field.Unwrap(ref)
	if !IsID(ref) {
		ref = StoredKey(ref)
	}
	return []string{ref, CorrectedKey(ref)}
}

// KeyAsKnown returns the key by which shipped software knows a license, which is what a certificate must
// name. That is the key that the software sent, except that the software corrects a generated key as Keyward does.
func KeyAsKnown(sent, stored string) string {
	if sent == stored || asGenerated(sent) == stored {
		return stored
	}
	return sent
}
