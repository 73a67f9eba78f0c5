package transfer

import (
	"regexp"
	"strings"
	"unicode/utf8"
)

// signs are the characters with which a spreadsheet starts a formula.
const signs = "=+@＝＋－＠-"

var (
	// formula matches a cell that a spreadsheet would run. It also matches such a cell behind
	// apostrophes, so that unescape gives back exactly what escape was given.
	formula = regexp.MustCompile(`^'*[\t\r` + signs + `]`)
	// innerFormula matches where a formula would start if a spreadsheet split the file at another
	// separator than the comma. The quotes around a cell do not hold then.
	innerFormula = regexp.MustCompile(`(?:[;|\t\r\n] *| )["']*[` + signs + `]`)
)

// escape puts an apostrophe before everything in a cell that a spreadsheet could run.
func escape(cell string) string {
	cell = replaceInnerFormulas(cell, func(lead string) string { return lead + "'" })
	if formula.MatchString(cell) {
		return "'" + cell
	}
	return cell
}

// unescape removes the apostrophe at the start of a cell, which other tools write too.
func unescape(cell string) string {
	if rest, ok := strings.CutPrefix(cell, "'"); ok && formula.MatchString(rest) {
		return rest
	}
	return cell
}

// unescapeInside removes the apostrophes that escape put inside a cell.
func unescapeInside(cell string) string {
	return replaceInnerFormulas(cell, func(lead string) string { return strings.TrimSuffix(lead, "'") })
}

// replaceInnerFormulas replaces the text from each separator up to the sign that follows it.
func replaceInnerFormulas(cell string, replace func(lead string) string) string {
	if !strings.ContainsAny(cell, ";|\t\r\n ") || !strings.ContainsAny(cell, signs) {
		return cell
	}
	var out strings.Builder
	done := 0
	for _, match := range innerFormula.FindAllStringIndex(cell, -1) {
		start := match[0]
		if strings.HasPrefix(cell[start:], " - ") {
			// A dash between spaces is common in names, and would be a cell with nothing to run.
			continue
		}
		_, size := utf8.DecodeLastRuneInString(cell[:match[1]])
		sign := match[1] - size
		out.WriteString(cell[done:start])
		out.WriteString(replace(cell[start:sign]))
		done = sign
	}
	return out.String() + cell[done:]
}
