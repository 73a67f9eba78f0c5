package transfer

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/license"
	"keyward/internal/web/wire"
)

// mangled is what a spreadsheet makes of a long number.
var mangled = regexp.MustCompile(`^\d([.,]\d+)?[Ee]\+\d+$`)

// The words for a status. "Inactive" is in neither list: to some servers it means
// unused, and to others switched off.
var (
	working = []string{"", "active", "valid", "enabled", "activated", "granted", "sold", "delivered", "expiring", "expired"}
	stopped = []string{"suspended", "refunded", "revoked", "disabled", "banned", "blocked", "chargeback", "chargebacked", "charged back"}
)

var (
	yes = []string{"1", "true", "t", "yes", "y"}
	no  = []string{"0", "false", "f", "no", "n"}
)

// draft is a license that is being read from cells.
type draft struct {
	licenseIn
	calendar *calendar
	metadata map[string]jsontext.Value
	// These flags are set from the row's status column and its yes-or-no columns.
	expired, stopped, disputed, disputeWon bool
}

// convert returns a row as the API takes it.
func (t *table) convert(cells []string) (jsontext.Value, error) {
	d := draft{calendar: &t.calendar, metadata: map[string]jsontext.Value{}}
	faults := fault.Fields{}
	for i, column := range t.columns {
		faults.Check(column.Name, d.set(column, cells[i]))
	}
	if expiry := d.ExpiresAt.Value; d.expired && len(faults) == 0 && (expiry == nil || time.Until(*expiry) > 48*time.Hour) {
		faults.Add("status", "is expired, but the row has no expiry that has passed")
	}
	if err := faults.Err(); err != nil {
		return nil, err
	}
	if d.stopped || (d.disputed && !d.disputeWon) {
		d.Suspended = new(true)
	}
	if d.Plan.Value == "" && t.plan != "" {
		d.Plan = field.Some(t.plan)
	}
	if len(d.metadata) > 0 {
		metadata, err := json.Marshal(d.metadata, json.Deterministic(true))
		if err != nil {
			return nil, err
		}
		d.Metadata = field.Some(jsontext.Value(metadata))
	}
	return json.Marshal(&d.licenseIn, noPeriodAsNull)
}

// noPeriodAsNull writes the period of an empty cell as null, because the API refuses an empty string.
var noPeriodAsNull = json.WithMarshalers(json.MarshalFunc(func(p license.Period) ([]byte, error) {
	return json.Marshal(wire.OrNull(string(p)))
}))

func (d *draft) set(column Column, cell string) error {
	if column.Field == toMetadata {
		return d.addMetadata(column.Name, cell)
	}
	for _, f := range csvFields {
		if f.name == column.Field {
			return f.read(d, cell)
		}
	}
	return nil // The column is mapped to toNothing.
}

func (d *draft) setKey(cell string) error {
	if mangled.MatchString(cell) {
		return errors.New("is a number that a spreadsheet has rounded, so the key is lost; export it again, with the column as text")
	}
	d.Key = wire.OrNull(cell)
	return nil
}

// oneLine replaces line breaks and tabs with spaces.
func oneLine(cell string) string {
	return strings.Join(strings.FieldsFunc(cell, func(r rune) bool { return r == '\n' || r == '\t' }), " ")
}

// setDomains refuses a lone word, such as "unknown". A license for a host of that name would be valid nowhere.
func (d *draft) setDomains(cell string) error {
	if unlimited(cell) || slices.Contains([]string{"any", "all", "n/a", "*", "-"}, strings.ToLower(cell)) {
		cell = ""
	}
	d.Domains = new(strings.FieldsFunc(cell, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(",;|", r) }))
	for _, domain := range *d.Domains {
		if host, err := license.Host(domain); err == nil && loneWord(host) && !strings.HasSuffix(domain, ".") {
			return fmt.Errorf("%.40q does not look like a domain; if it is a host's whole name, end it with a dot", domain)
		}
	}
	return nil
}

func loneWord(host string) bool { return !strings.ContainsAny(host, ".:") && host != "localhost" }

func (d *draft) setStatus(word string) error {
	d.expired = word == "expired"
	switch {
	case slices.Contains(stopped, word):
		d.stopped = true
	case !slices.Contains(working, word):
		return fmt.Errorf("%.40q does not say whether the license works; write active or suspended", word)
	}
	return nil
}

// setFlagIf sets the flag if the cell is one of the words. The cell must be empty, or say yes or no.
func setFlagIf(flag *bool, cell string, words []string) error {
	word := strings.ToLower(cell)
	if word != "" && !slices.Contains(yes, word) && !slices.Contains(no, word) {
		return fmt.Errorf("%.40q is neither yes nor no", cell)
	}
	*flag = *flag || slices.Contains(words, word)
	return nil
}

func (d *draft) setSeats(cell string) error {
	if unlimited(cell) {
		d.Unlimited = cell != "" && !strings.EqualFold(cell, "null")
		return nil
	}
	n, err := strconv.Atoi(strings.TrimSuffix(strings.TrimSuffix(cell, ".00"), ".0"))
	if err != nil || n < 1 {
		return errors.New("must be a whole number from 1, without separators, or Unlimited")
	}
	d.MaxActivations = field.Some(&n)
	return nil
}

// addMetadata keeps a cell as text, under its column's name. If the column is itself named
// metadata and the cell holds a JSON object, the object's entries are kept instead.
func (d *draft) addMetadata(column, cell string) error {
	if cell == "" {
		return nil
	}
	var object field.Optional[map[string]jsontext.Value]
	if bare(column) != toMetadata || readObject(&object, cell) != nil {
		text, err := jsontext.AppendQuote(nil, cell)
		if err != nil {
			return err
		}
		object.Value = map[string]jsontext.Value{column: text}
	}
	for name, value := range object.Value {
		if _, taken := d.metadata[name]; taken {
			return errors.New("has a name that is in the metadata already")
		}
		d.metadata[name] = value
	}
	return nil
}

func (d *draft) setCreatedAt(cell string) error {
	if strings.EqualFold(cell, notStarted) {
		return nil
	}
	date, err := d.calendar.read(cell, false)
	d.CreatedAt = field.Optional[*time.Time]{Value: date, Set: date != nil}
	return err
}

// readEndDate reads a date on which something ends. A date that has not started is left to the plan.
func (d *draft) readEndDate(into *field.Optional[*time.Time], cell string) error {
	if strings.EqualFold(cell, notStarted) {
		return nil
	}
	date, err := d.calendar.read(cell, true)
	*into = field.Some(date)
	return err
}

// readObject reads a JSON object. An empty cell leaves the field unsent.
func readObject[T any](into *field.Optional[T], cell string) error {
	if cell == "" {
		return nil
	}
	if cell[0] != '{' || json.Unmarshal([]byte(cell), into, wire.Strict) != nil {
		return errors.New("must be a JSON object, as in the API")
	}
	return nil
}
