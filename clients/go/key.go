package keyward

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

// cleanKey repairs a pasted key. It removes white space and invisible characters, and turns
// typographic dashes and full-width characters back into ASCII.
func cleanKey(key string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.In(r, unicode.White_Space, unicode.Cc, unicode.Cf), r >= 0xFE00 && r <= 0xFE0F:
			return -1
		case unicode.Is(unicode.Pd, r), r == 0x2212:
			return '-'
		case r >= 0xFF01 && r <= 0xFF5E:
			return r - 0xFF01 + '!'
		}
		return r
	}, key)
}

var (
	lookalikes = strings.NewReplacer("-", "", "0", "O", "1", "I", "8", "B")
	generated  = regexp.MustCompile("^" + strings.Repeat("([A-Za-z2-7]{5})", 5) + "$")
)

// keyHasHash reports whether a cleaned key has the given SHA-256 hash. It tries the key as it is,
// and then corrects the usual typing mistakes in a generated key: lower case, misplaced dashes, and
// 0, 1 or 8 for O, I or B.
func keyHasHash(key, hash string) bool {
	groups := generated.FindStringSubmatch(lookalikes.Replace(key))
	return sha256Hex(key) == hash || groups != nil && sha256Hex(strings.ToUpper(strings.Join(groups[1:], "-"))) == hash
}

func sha256Hex(key string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(key))) }

var notAlphanumeric = regexp.MustCompile(`[^A-Za-z0-9]`)

// mayBeSameKey reports whether the server may read two keys as spellings of one key.
func mayBeSameKey(a, b string) bool {
	fold := func(key string) string { return lookalikes.Replace(notAlphanumeric.ReplaceAllString(key, "")) }
	return strings.EqualFold(fold(a), fold(b))
}
