package transfer

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"keyward/internal/field"
)

// A column can be mapped to these two targets, as well as to a field of a license.
const (
	// toMetadata keeps a cell in the metadata, under its column's name.
	toMetadata = "metadata"
	toNothing  = "ignore"
)

// Fields returns what a column can be mapped to.
func Fields() []string { return append(slices.Sorted(maps.Keys(headers)), toMetadata, toNothing) }

// Column says where a column's cells go.
type Column struct {
	Name, Field string

	bare string
	// undecided is true if the column goes to the metadata only because nothing says what it holds.
	undecided bool
	// lostField is the field that the column's name suggests, if another column has that field.
	lostField string
}

// The user's choice of a column for a field outranks the dialect's, which outranks the usual names.
const (
	rankChosen  = -2
	rankDialect = -1
)

// bare returns a header's letters and digits, in lower case.
func bare(header string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return -1
	}, field.Fold(header))
}

// choices holds the fields that the user chose with --map, by the bare name of the column.
type choices map[string]string

func parseChoices(pairs []string) (choices, error) {
	chosen := choices{}
	for _, pair := range pairs {
		i := strings.LastIndexByte(pair, '=')
		column := bare(pair[:max(i, 0)])
		to := strings.ToLower(field.Trim(pair[i+1:]))
		switch {
		case column == "" || !slices.Contains(Fields(), to):
			return nil, fmt.Errorf("--map %q must be COLUMN=FIELD, where FIELD is one of %s", pair, strings.Join(Fields(), ", "))
		case chosen[column] != "" && chosen[column] != to:
			return nil, fmt.Errorf("--map gives the column %q two fields", pair[:i])
		}
		chosen[column] = to
	}
	return chosen, nil
}

// fieldOf returns the field for a column. If several columns have the same field, the column with the
// lowest rank gets it.
func (c choices) fieldOf(header string) (to string, rank int) {
	name := bare(header)
	if to, ok := c[name]; ok {
		return to, rankChosen
	}
	for to, usual := range headers {
		if rank := slices.Index(strings.Fields(usual), name); rank >= 0 {
			return to, rank
		}
	}
	return toMetadata, 0
}

// score says how much a row looks like a header. It is 0 if no cell names the key column.
func (c choices) score(row []string) (score int) {
	var hasKey bool
	for _, cell := range row[:min(len(row), maxColumns)] {
		to, _ := c.fieldOf(cell)
		if to == "key" {
			hasKey = true
		}
		if to != toMetadata {
			score += knownColumn
		}
		if cell != "" {
			score++
		}
	}
	if !hasKey {
		return 0
	}
	return score
}

const (
	maxColumns = 500
	// knownColumn is the score of a cell that names a field. Any other cell scores 1, so one known name
	// outweighs a whole row of unknown names.
	knownColumn = maxColumns
)

// columns maps each column of the header to a field. A column that loses its field to a column of
// lower rank goes to the metadata.
func (c choices) columns(header []string, d *dialect) ([]Column, error) {
	for header[len(header)-1] == "" {
		header = header[:len(header)-1]
	}
	if len(header) > maxColumns {
		return nil, errors.New("the header has more than 500 columns")
	}
	columns := make([]Column, len(header))
	ranks := make([]int, len(header))
	// columnOf holds the index of the column that has each field so far.
	columnOf := map[string]int{}
	for i, name := range header {
		if name == "" || slices.Contains(header[:i], name) {
			name = strings.TrimSpace(fmt.Sprintf("%s column %d", name, i+1))
		}
		to, rank := c.fieldOf(cmp.Or(header[i], name))
		undecided := to == toMetadata && rank != rankChosen
		if own := d.fieldOf(bare(name), header); own != "" && rank != rankChosen {
			to = own
			rank = rankDialect
			undecided = false
		}
		columns[i] = Column{Name: name, Field: to, bare: bare(name), undecided: undecided}
		ranks[i] = rank
		other, taken := columnOf[to]
		switch {
		case to == toMetadata || to == toNothing || to == "suspended" || to == "enabled" || isPeriod(to):
			// Any number of columns may be mapped to these.
		case to == "status" && rank == rankChosen:
			// A status column that the user chose is read as well as the usual one, and either can stop a license.
		case !taken:
			columnOf[to] = i
		case ranks[i] == ranks[other]:
			return nil, fmt.Errorf("the columns %q and %q would both be the %s; rename one", header[other], header[i], to)
		case ranks[i] < ranks[other]:
			columns[other].demote()
			columnOf[to] = i
		default:
			columns[i].demote()
		}
	}
	for name := range c {
		if !slices.ContainsFunc(columns, func(column Column) bool { return column.bare == name }) {
			return nil, fmt.Errorf("--map names the column %q, which the file does not have", name)
		}
	}
	return columns, nil
}

// demote sends a column to the metadata, because another column has its field. A second status, end date
// or seat limit may be the stricter one, so the user is asked about it.
func (c *Column) demote() {
	c.undecided = listed("status expires_at updates_until max_activations", c.Field)
	c.lostField = c.Field
	c.Field = toMetadata
}
