package transfer

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// This file tells whether a cell of an unknown column may limit a license. The patterns accept much that
// cannot be parsed, because a needless question costs less than a lost limit.

// maxLimitCell is the length in bytes above which a cell is taken for free text.
const maxLimitCell = 64

const (
	monthName = `(?:jan(?:uary?|vier)?|f[eé][bv](?:ruary?|r|rier)?|m[aä]r(?:ch|[sz]o?)?|mrz|a[bpv]r(?:il)?|ma[iy]o?|jun[ei]?o?|juin|` +
		`jul[iy]?o?|juillet|aug(?:ust)?|août|sep(?:t|tembe?re?)?|o[ck]t(?:obe?re?)?|nov(?:embe?re?)?|d[eé][cz](?:embe?re?)?)`
	dayOfMonth = `\d\d?(?:st|nd|rd|th|er)?`
)

var (
	// looseDate matches a cell that starts with a date, or has up to two words before it, such as a weekday.
	looseDate = regexp.MustCompile(`(?i)^(?:\pL+[.,:]* ){0,2}(?:` + strings.Join([]string{
		`\d{4}[./年-] ?\d\d?[./月-] ?\d`,                                         // 2025-03-14
		`\d\d?[./-] ?\d\d?[./-] ?(?:\d\d|\d{4})\b`,                             // 14.03.25
		dayOfMonth + `[ ./-]*(?:de )?\pL{3,12}[ ,./-]*(?:de )?(?:19|20)\d\d\b`, // 14. März 2025
		`\d{1,4}[./-]\pL{3,4}[./-]\d\d\b`,                                      // 14-Okt-25
		dayOfMonth + `[ ./-]*` + monthName + `(?:[ ,./-]*\d|\.?$)`,             // 14 Mar
		monthName + `[ ,./'-]+\d`,                                              // Mar-25
	}, "|") + `)`)

	// quantity matches a number or a time in digits, a number with a unit such as "30 days", and a period such as P1Y.
	quantity = regexp.MustCompile(`(?i)^(?:[-+]?\d[\d.,/:+ TZE-]*(?:[AP]M|UTC|GMT)?|\d[\d.,]* ?\pL{1,12}\.?|P(?:T?\d+[YMWDHS])+)$`)

	// allowance matches a term or a number of seats in words, such as "1 site license" or "annual".
	allowance = regexp.MustCompile(`(?i)^(?:(?:up to |max\.? )?(?:\d+|single|one|two|three|four|five|six|ten|twelve)[ -]?` +
		`(?:site|seat|user|device|machine|computer|pc|domain|activation|install|licen[cs]e|day|week|month|year)s?\b|(?:annual|yearly|quarterly|monthly)$)`)
)

// endedWords say that a license may no longer work, although a status column does not read them as stopped.
var endedWords = []string{"expired", "inactive", "deactivated", "cancelled", "canceled", "terminated", "disputed"}

// isBlank reports whether a cell holds what people type to leave it empty.
func isBlank(cell string) bool {
	return cell == "" || cell == "-" || cell == "--" || cell == "–" || cell == "—" || strings.EqualFold(cell, "n/a")
}

func looksLikeDate(cell string) bool {
	return len(cell) <= maxLimitCell && strings.ContainsAny(cell, "0123456789") && looseDate.MatchString(cell)
}

// saysStopped reports whether a cell has a word such as "revoked". An address may have any word in it.
func saysStopped(cell string) bool {
	if len(cell) > maxLimitCell || strings.Contains(cell, "@") || strings.Contains(cell, "://") {
		return false
	}
	lower := strings.ToLower(cell)
	for word := range strings.FieldsFuncSeq(lower, func(r rune) bool { return !unicode.IsLetter(r) }) {
		if slices.Contains(stopped, word) || slices.Contains(endedWords, word) {
			return true
		}
	}
	return slices.Contains(stopped, lower)
}

// statesLimit reports whether a cell is so like a limit that it needs a question even among free text.
func statesLimit(cell string) bool {
	return looksLikeDate(cell) || saysStopped(cell) || (len(cell) <= maxLimitCell && allowance.MatchString(cell))
}

// isNumberOrFlag reports whether a cell is a number, or a yes or no.
func isNumberOrFlag(cell string) bool {
	if len(cell) > maxLimitCell {
		return false
	}
	word := strings.ToLower(cell)
	return slices.Contains(yes, word) || slices.Contains(no, word) || listed("x ✓ ✔", word) || quantity.MatchString(cell)
}
