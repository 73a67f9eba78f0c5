package field

import (
	"strings"
	"unicode"
)

// Unwrap repairs a key or an id that was copied from mail, chat or a word processor. Keys and ids
// are visible ASCII, so it removes white space and invisible characters, and turns typographic
// dashes and full-width characters back into ASCII.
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
