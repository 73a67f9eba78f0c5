package transfer

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"

	"keyward/internal/license"
)

const (
	// maxCaveats is more than any provider has. It bounds what a file can make an import hold.
	maxCaveats = 100
	// maxExamples is how many rows a caveat names. Every row also lists the codes of its own caveats.
	maxExamples = 3
)

// Caveat is a line of an export, which says what could not be carried over and from how many rows.
type Caveat struct {
	Type     string `json:"type"`
	Code     string `json:"code"`
	Text     string `json:"text"`
	Plans    int    `json:"plans,omitzero"`
	Licenses int    `json:"licenses,omitzero"`
	// Examples are the ids of the first rows.
	Examples []string `json:"examples"`
}

// Rows counts the rows and names the first, as in "1 plan and 2 licenses: a, b, c".
func (c Caveat) Rows() string {
	var counts []string
	add := func(n int, noun string) {
		if n > 1 {
			noun += "s"
		}
		if n > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", n, noun))
		}
	}
	add(c.Plans, "plan")
	add(c.Licenses, "license")
	rows := strings.Join(counts, " and ") + ": " + strings.Join(c.Examples, ", ")
	if c.Plans+c.Licenses > len(c.Examples) {
		rows += ", …"
	}
	return rows
}

// caveats holds one Caveat for each code, in the order in which they were first met.
type caveats []Caveat

// count adds the caveats of one row, and returns their codes.
func (cs *caveats) count(rowType, id string, found []license.Caveat) (codes []string) {
	for _, caveat := range found {
		if slices.Contains(codes, caveat.Code) {
			continue
		}
		codes = append(codes, caveat.Code)
		i := slices.IndexFunc(*cs, func(c Caveat) bool { return c.Code == caveat.Code })
		if i < 0 {
			i = len(*cs)
			*cs = append(*cs, Caveat{Type: typeCaveat, Code: caveat.Code, Text: caveat.Text})
		}
		c := &(*cs)[i]
		if rowType == typePlan {
			c.Plans++
		} else {
			c.Licenses++
		}
		if len(c.Examples) < maxExamples {
			c.Examples = append(c.Examples, id)
		}
	}
	return codes
}

// read adds a line of a file. Anyone may have written the file, so its text is made fit to print.
func (cs *caveats) read(line []byte) error {
	var c Caveat
	if err := json.Unmarshal(line, &c); err != nil {
		return errors.New("the caveat is malformed")
	}
	if len(*cs) == maxCaveats {
		return fmt.Errorf("a file may have at most %d caveats", maxCaveats)
	}
	c.Code = printable(c.Code, 64)
	c.Text = printable(c.Text, 500)
	c.Examples = slices.Clone(c.Examples[:min(len(c.Examples), maxExamples)])
	for i, id := range c.Examples {
		c.Examples[i] = printable(id, 64)
	}
	*cs = append(*cs, c)
	return nil
}

// printable returns the first characters of s, with a space for each that is not graphic.
func printable(s string, characters int) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return ' '
		}
		return r
	}, fmt.Sprintf("%.*s", characters, s))
}
