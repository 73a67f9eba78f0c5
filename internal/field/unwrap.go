package field

import (
	"strings"
	"unicode"
)

// Unwrap undoes what mail, chat and word processors do to a key or an id, which
// is visible ASCII: they break it, add invisible characters, and prettify dashes.
func Unwrap(s string) string {
	if Visible(s) {
		return s
	}
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.In(r, unicode.White_Space, unicode.Cc, unicode.Cf), '\ufe00' <= r && r <= '\ufe0f':
			return -1
		case unicode.Is(unicode.Pd, r), r == '\u2212':
			return '-'
		case '\uff01' <= r && r <= '\uff5e': // full width
			return r - '\uff01' + '!'
		}
		return r
	}, s)
}
