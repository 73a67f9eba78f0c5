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
	lookalikes = strings.NewReplacer("0", "O", "1", "I", "8", "B")
	generated  = regexp.MustCompile("^" + strings.Repeat("([A-Z2-7]{5})", 5) + "$")
	lowerCase  = regexp.MustCompile(`[a-z]+`)
	dashes     = regexp.MustCompile(`-+`)
)

// upperCase changes only ASCII letters, because no key has any others.
func upperCase(key string) string { return lowerCase.ReplaceAllStringFunc(key, strings.ToUpper) }

// correctedKey returns the form that all spellings of a cleaned key share, by the server's rule. Case
// and dashes do not count. In a generated key, 0, 1 and 8 also stand for O, I and B.
func correctedKey(key string) string {
	bare := upperCase(strings.ReplaceAll(key, "-", ""))
	if groups := generated.FindStringSubmatch(lookalikes.Replace(bare)); groups != nil {
		return strings.Join(groups[1:], "-")
	}
	return bare
}

// sameKey reports whether two cleaned keys are spellings of one key.
func sameKey(a, b string) bool { return correctedKey(a) == correctedKey(b) }

// spellings returns the ways in which a typed key may have been written when its certificate was
// requested: with or without dashes for its spaces, and in either case. A certificate has only the
// hash of that text, so each must be tried.
func spellings(typed string) []string {
	dashed := dashes.ReplaceAllString(cleanKey(strings.Join(strings.Fields(typed), "-")), "-")
	var all []string
	for _, key := range []string{cleanKey(typed), strings.Trim(dashed, "-")} {
		all = append(all, key, upperCase(key), strings.ToLower(key))
	}
	return all
}

// keyHasHash reports whether a cleaned key, or its corrected form, has the given SHA-256 hash.
func keyHasHash(key, hash string) bool {
	return sha256Hex(key) == hash || sha256Hex(correctedKey(key)) == hash
}

func sha256Hex(key string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(key))) }
