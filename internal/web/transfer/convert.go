package transfer

import (
	"errors"
	"fmt"
	"maps"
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

var yes, no = []string{"1", "true", "t", "yes", "y"}, []string{"0", "false", "f", "no", "n"}

// draft is a license that is being read from cells.
type draft struct {
	licenseIn
	notes map[string]jsontext.Value
	// These are what the row's status and its columns of yes or no say.
	expired, stopped, disputed, disputeWon bool
}

// convert returns a row as the API takes it.
func (t *table) convert(cells []string) (jsontext.Value, error) {
	d, faults := draft{notes: map[string]jsontext.Value{}}, fault.Fields{}
	for i, column := range t.columns {
		faults.Check(column.Name, d.set(column, cells[i], &t.calendar))
	}
	if expiry := d.ExpiresAt.Value; d.expired && len(faults) == 0 && (expiry == nil || time.Until(expiry.At) > 48*time.Hour) {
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
	if len(d.notes) > 0 {
		metadata, err := json.Marshal(d.notes, json.Deterministic(true))
		if d.Metadata = field.Some(jsontext.Value(metadata)); err != nil {
			return nil, err
		}
	}
	return json.Marshal(&d.licenseIn)
}

func (d *draft) set(column Column, cell string, c *calendar) (err error) {
	switch column.Field {
	case "key":
		if d.Key = wire.OrNull(cell); mangled.MatchString(cell) {
			return errors.New("is a number that a spreadsheet has rounded, so the key is lost; export it again, with the column as text")
		}
	case "name":
		d.Name = field.Some(strings.Join(strings.FieldsFunc(cell, func(r rune) bool { return r == '\n' || r == '\t' }), " "))
	case "email":
		d.Email = field.Some(cell)
	case "reference":
		d.Reference = field.Some(cell)
	case "plan":
		d.Plan = field.Some(cell)
	case "grace":
		d.Grace = field.Some(license.Period(cell))
	case "domains":
		return d.setDomains(cell)
	case "status":
		return d.setStatus(strings.ToLower(cell))
	case "suspended":
		return raiseIf(&d.stopped, cell, yes)
	case "enabled":
		return raiseIf(&d.stopped, cell, no)
	case "disputed":
		return raiseIf(&d.disputed, cell, yes)
	case "dispute_won":
		return raiseIf(&d.disputeWon, cell, yes)
	case "max_activations":
		return d.setSeats(cell)
	case "created_at":
		var created field.Optional[*wire.Time]
		created, err = dateOf(cell, c, false)
		d.CreatedAt = created.Value
	case "expires_at":
		d.ExpiresAt, err = dateOf(cell, c, true)
	case "updates_until":
		d.UpdatesUntil, err = dateOf(cell, c, true)
	case "entitlements":
		d.Entitlements, err = objectOf[license.Entitlements](cell)
	case "meters":
		d.Meters, err = objectOf[license.Meters](cell)
	case toMetadata:
		return d.note(column.Name, cell)
	}
	return err
}

// setDomains takes no word for a host: a license for the host "unknown" would be valid nowhere.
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
	switch d.expired = word == "expired"; {
	case slices.Contains(stopped, word):
		d.stopped = true
	case !slices.Contains(working, word):
		return fmt.Errorf("%.40q does not say whether the license works; write active or suspended", word)
	}
	return nil
}

// raiseIf sets a flag if a cell, which must be empty, yes or no, is one of the words.
func raiseIf(flag *bool, cell string, words []string) error {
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
	if d.MaxActivations = field.Some(&n); err != nil || n < 1 {
		return errors.New("must be a whole number from 1, without separators, or Unlimited")
	}
	return nil
}

// note keeps a cell as text, but an object in a column named metadata as it is.
func (d *draft) note(column, cell string) (err error) {
	object, notObject := objectOf[map[string]jsontext.Value](cell)
	if cell == "" {
		return nil
	} else if notObject != nil || bare(column) != toMetadata {
		object.Value = map[string]jsontext.Value{}
		object.Value[column], err = jsontext.AppendQuote(nil, cell)
	}
	before := len(d.notes)
	if maps.Copy(d.notes, object.Value); len(d.notes) < before+len(object.Value) {
		return errors.New("has a name that is in the metadata already")
	}
	return err
}

func dateOf(cell string, c *calendar, end bool) (date field.Optional[*wire.Time], err error) {
	if strings.EqualFold(cell, notStarted) {
		return date, nil
	}
	t, err := c.read(cell, end)
	if date.Set = true; t != nil {
		date.Value = &wire.Time{At: *t}
	}
	return date, err
}

var errNoObject = errors.New("must be a JSON object, as in the API")

func objectOf[T any](cell string) (object field.Optional[T], err error) {
	if object.Set = cell != ""; object.Set && (cell[0] != '{' || json.Unmarshal([]byte(cell), &object.Value, wire.Strict) != nil) {
		return object, errNoObject
	}
	return object, nil
}
