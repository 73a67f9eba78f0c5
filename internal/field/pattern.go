package field

import (
	"cmp"
	"regexp"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Pattern returns a regular expression that finds a text however people spell it: in any case, with or
// without accents, and with ue for ü or ss for ß. Go and Postgres read it alike, whatever the database's
// locale. No name is longer than MaxName, so the text is cut just past that length.
func Pattern(text string) string {
	folded := []rune(Fold(text))
	words := strings.Fields(string(folded[:min(len(folded), MaxName+1)]))
	for i, word := range words {
		words[i] = piece.ReplaceAllStringFunc(word, piecePattern)
	}
	return strings.Join(words, `\s+`)
}

// accents matches the marks that follow a letter in decomposed text.
const accents = "[\u0300-\u036f]*"

// piece matches a letter, or two that may stand for one.
var piece = regexp.MustCompile(`(?:ss|ae|oe|ue|.)` + accents)

// otherSpellings are those that differ by more than an accent.
var otherSpellings = map[string]string{
	"ss": "[ßẞ]", "ae": "[äÄæÆ]", "oe": "[öÖøØœŒ]", "ue": "[üÜ]",
	"ä": "[aA][eE]", "æ": "[aA][eE]", "ö": "[oO][eE]", "ø": "[oO][eE]", "œ": "[oO][eE]", "ü": "[uU][eE]",
}

func piecePattern(s string) (pattern string) {
	for _, r := range s {
		if alike := lookalikes()[plain(r)]; len(alike) > 1 {
			pattern += "[" + string(alike) + "]" + accents
		} else if !isAccent(r) {
			pattern += regexp.QuoteMeta(string(r))
		}
	}
	if other, ok := otherSpellings[s]; ok {
		return "(?:" + pattern + "|" + other + ")"
	}
	return cmp.Or(pattern, s)
}

// lookalikes has, for each plain character, all those that a search takes for it.
var lookalikes = sync.OnceValue(func() map[rune][]rune {
	const lastOfGreekExtended = '\u1fff'
	all := map[rune][]rune{'\'': {'‘', '’'}}
	for r := range lastOfGreekExtended + 1 {
		if r == '\'' || unicode.In(r, unicode.Upper, unicode.Lower) {
			all[plain(r)] = append(all[plain(r)], r)
		}
	}
	return all
})

// undecomposed has the plain forms that Unicode does not give.
var undecomposed = map[rune]rune{'ø': 'o', 'ł': 'l', 'đ': 'd', '‘': '\'', '’': '\''}

// plain returns a character in lower case, without its accents.
func plain(r rune) rune {
	if parts := []rune(norm.NFD.String(string(r))); len(parts) > 1 && isAccent(parts[1]) {
		r = parts[0]
	}
	r = unicode.ToLower(unicode.ToUpper(r))
	return cmp.Or(undecomposed[r], r)
}

func isAccent(r rune) bool { return '\u0300' <= r && r <= '\u036f' }
