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

// These are no fields of a license, but a column can be mapped to them.
const (
	// toMetadata keeps a cell in the metadata, under its column's name.
	toMetadata = "metadata"
	toNothing  = "ignore"
)

// headers has the usual names of each field's column, without spaces, the surest first.
var headers = map[string]string{
	"key":             "licensekey licencekey key productkey serialkey activationkey serialnumber serial licensecode activationcode license licence",
	"name":            "name customername licensee licensename username buyername fullname customer",
	"email":           "email customeremail emailaddress useremail purchaseemail buyeremail billingemail owneremail",
	"reference":       "reference orderid ordernumber ordernum order orderno purchaseid saleid transactionid",
	"status":          "status licensestatus licencestatus keystatus",
	"suspended":       "suspended disabled revoked refunded fullyrefunded chargebacked accessrevoked licensedisabled banned",
	"enabled":         "enabled licensekeyenabled licenseenabled isenabled active isactive",
	"disputed":        "disputed",
	"dispute_won":     "disputewon",
	"plan":            "plan plancode",
	"domains":         "domains domain",
	"created_at":      "createdat created createdon datecreated issuedat issued issuedate purchasedate saletimestamp orderdate",
	"expires_at":      "expiresat expires expiry expirydate expiration expirationdate expireson expiredate validuntil subscriptionenddate",
	"grace":           "grace",
	"updates_until":   "updatesuntil",
	"max_activations": "maxactivations activationlimit activationslimit timesactivatedmax maxmachines limitactivations maxseats seats",
	"entitlements":    "entitlements",
	"meters":          "meters",
}

// Fields returns what a column can be mapped to.
func Fields() []string { return append(slices.Sorted(maps.Keys(headers)), toMetadata, toNothing) }

// Column says where a column's cells go.
type Column struct{ Name, Field string }

// bare returns a header's letters and digits, in lower case.
func bare(header string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return -1
	}, field.Fold(header))
}

// choices are the fields that were asked for, by the bare names of their columns.
type choices map[string]string

func parseChoices(pairs []string) (choices, error) {
	chosen := choices{}
	for _, pair := range pairs {
		i := strings.LastIndexByte(pair, '=')
		column, to := bare(pair[:max(i, 0)]), strings.ToLower(field.Trim(pair[i+1:]))
		switch {
		case column == "" || !slices.Contains(Fields(), to):
			return nil, fmt.Errorf("--map %q must be COLUMN=FIELD, where FIELD is one of %s", pair, strings.Join(Fields(), ", "))
		case cmp.Or(chosen[column], to) != to:
			return nil, fmt.Errorf("--map gives the column %q two fields", pair[:i])
		}
		chosen[column] = to
	}
	return chosen, nil
}

// fieldOf returns where a column goes unless another has a lower rank.
func (c choices) fieldOf(header string) (to string, rank int) {
	name := bare(header)
	if to, ok := c[name]; ok {
		return to, -1
	}
	for to, usual := range headers {
		if rank := slices.Index(strings.Fields(usual), name); rank >= 0 {
			return to, rank
		}
	}
	return toMetadata, 0
}

// score is 0 for a row that is no header, and otherwise the higher the more it looks like one.
func (c choices) score(row []string) (score int) {
	var hasKey bool
	for _, cell := range row[:min(len(row), maxColumns)] {
		to, _ := c.fieldOf(cell)
		if hasKey = hasKey || to == "key"; to != toMetadata {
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
	// knownColumn is the score of a cell that names a field, which is worth a whole row of other cells.
	knownColumn = maxColumns
)

func isFullRefund(header string) bool { return bare(header) == "fullyrefunded" }

func (c choices) columns(header []string) ([]Column, error) {
	for header[len(header)-1] == "" {
		header = header[:len(header)-1]
	}
	if len(header) > maxColumns {
		return nil, errors.New("the header has more than 500 columns")
	}
	columns, ranks, holders := make([]Column, len(header)), make([]int, len(header)), map[string]int{}
	for i, name := range header {
		if name == "" || slices.Contains(header[:i], name) {
			name = strings.TrimSpace(fmt.Sprintf("%s column %d", name, i+1))
		}
		columns[i].Name = name
		columns[i].Field, ranks[i] = c.fieldOf(cmp.Or(header[i], name))
		to := columns[i].Field
		switch holder, held := holders[to]; {
		case bare(name) == "refunded" && ranks[i] >= 0 && slices.ContainsFunc(header, isFullRefund):
			columns[i].Field = toMetadata // Gumroad sets it for a partial refund too, which leaves the license working
		case to == toMetadata || to == toNothing || to == "suspended" || to == "enabled": // any number of columns may go to these
		case !held:
			holders[to] = i
		case ranks[i] == ranks[holder]:
			return nil, fmt.Errorf("the columns %q and %q would both be the %s; rename one", header[holder], header[i], to)
		case ranks[i] < ranks[holder]:
			columns[holder].Field, holders[to] = toMetadata, i
		default:
			columns[i].Field = toMetadata
		}
	}
	for name := range c {
		if !slices.ContainsFunc(columns, func(column Column) bool { return bare(column.Name) == name }) {
			return nil, fmt.Errorf("--map names the column %q, which the file does not have", name)
		}
	}
	return columns, nil
}
