package transfer

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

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

// A spreadsheet saves TRUE and FALSE in its user's language.
var (
	yes = []string{"1", "true", "t", "yes", "y", "wahr", "ja", "vrai", "oui", "verdadero", "verdadeiro", "vero", "sí", "waar"}
	no  = []string{"0", "false", "f", "no", "n", "falsch", "nein", "faux", "non", "falso", "onwaar", "nee"}
)

const (
	// textFields keep a cell such as "-" as it is. In any other field, that cell is empty.
	textFields = "key name email reference plan product metadata"
	// activationCounts are the usual names of a column that counts a license's activations.
	activationCounts = "totalactivations timesactivated activationcount activationscount instancescount activationusage licensekeyactivationcount"
)

// draft is a license that is being read from cells.
type draft struct {
	licenseIn
	calendar *calendar
	dialect  *dialect
	metadata map[string]jsontext.Value
	// These flags are set from the row's status column and its yes-or-no columns.
	expired, stopped, disputed, disputeWon bool
	// hasStatus is true if the row says whether the license works. Only then can it lift a suspension.
	hasStatus bool

	product  string
	seats    []listedSeat
	hasSites bool
	// period is how long the license lasts. It counts from the first activation if periodWaits is true.
	period      license.Period
	periodWaits bool
	// waiting holds the periods of the dates that have not started. A cell that gives no period leaves it
	// to the plan.
	waiting license.Unstarted
	// cancelledAt is when the subscription was cancelled, or nil.
	cancelledAt *time.Time
}

// readCells reads a row's cells, each on its own.
func (t *table) readCells(cells []string) (*draft, error) {
	d := &draft{calendar: &t.calendar, dialect: t.dialect, metadata: map[string]jsontext.Value{}}
	faults := fault.Fields{}
	for i, column := range t.columns {
		cell := cells[i]
		if cell != "" && isBlank(cell) && !listed(textFields, column.Field) {
			cell = ""
		}
		err := d.set(column, t.dialect.translate(column.Field, cell))
		if err == nil && i == t.cancellationAt && !isBlank(cell) {
			d.cancelledAt, err = t.calendar.read(cell, true)
		}
		switch {
		case err != nil && column.Field == "key":
			faults.Check(column.Name, err)
		case err != nil:
			faults.Add(column.Name, fmt.Sprintf("%.60q %s", cell, err))
		}
		if values := t.dialect.waitsIf[column.bare]; values != nil && slices.Contains(values, strings.ToLower(cell)) {
			d.periodWaits = true
		}
		if column.Field == toMetadata && listed(activationCounts, column.bare) {
			count, _ := strconv.Atoi(wholeNumber(cell)) // Any other text counts as 0.
			d.Activated = d.Activated || count > 0
		}
	}
	return d, faults.Err()
}

// convert returns a row as the API takes it, and the number of its seats.
func (t *table) convert(cells []string) (body jsontext.Value, seats int, _ error) {
	d, err := t.readCells(cells)
	if err != nil {
		return nil, 0, err
	}
	if err := d.applyRenewal(t.renewals[field.Unwrap(cells[t.keyAt])]); err != nil {
		return nil, 0, err
	}
	if plan := cmp.Or(d.Plan.Value, t.products[field.Fold(d.product)], t.plan); plan != "" {
		d.Plan = field.Some(plan)
	}
	if err := d.applyPeriod(); err != nil {
		return nil, 0, err
	}
	if expiry := d.expiry(); d.expired && (expiry == nil || time.Until(*expiry) > 48*time.Hour) {
		return nil, 0, fault.Invalid("status", "is expired, but the row has no expiry that has passed")
	}
	if d.hasSites && d.Plan.Value == "" {
		return nil, 0, errors.New("the license has sites, which need a plan whose seats go by domain; give --plan")
	}
	body, err = d.encode()
	return body, len(d.seats), err
}

func (d *draft) isSuspended() bool { return d.stopped || (d.disputed && !d.disputeWon) }

func (d *draft) encode() (jsontext.Value, error) {
	if suspended := d.isSuspended(); suspended || d.hasStatus {
		d.Suspended = &suspended
	}
	if len(d.metadata) > 0 {
		metadata, err := json.Marshal(d.metadata, json.Deterministic(true))
		if err != nil {
			return nil, err
		}
		d.Metadata = field.Some(jsontext.Value(metadata))
	}
	return json.Marshal(&struct {
		licenseIn
		Seats []listedSeat `json:"activations,omitzero"`
	}{licenseIn: d.licenseIn, Seats: d.seats}, noPeriodAsNull)
}

// noPeriodAsNull writes the period of an empty cell as null, because the API refuses an empty string.
var noPeriodAsNull = json.WithMarshalers(json.MarshalFunc(func(p license.Period) ([]byte, error) {
	return json.Marshal(wire.OrNull(string(p)))
}))

func (d *draft) set(column Column, cell string) error {
	if column.Field == toMetadata {
		return d.addMetadata(column.Name, cell)
	}
	if column.Field == "product" {
		// Several products may share a plan, so the metadata keeps the product too.
		if err := d.addMetadata(column.Name, cell); err != nil {
			return err
		}
	}
	for i := range csvFields {
		if csvFields[i].name == column.Field {
			return csvFields[i].read(d, cell)
		}
	}
	return nil // The column is mapped to toNothing.
}

func (d *draft) setKey(cell string) error {
	if mangled.MatchString(cell) {
		return errors.New("is a number that a spreadsheet has rounded, so the key is lost; export it again, with the column as text")
	}
	if strings.Contains(cell, "\x1b") {
		return errors.New("has a terminal's color codes, which would become part of the key")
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
	if unlimited(cell) || slices.Contains([]string{"any", "all", "*"}, strings.ToLower(cell)) {
		cell = ""
	}
	d.Domains = new(splitHosts(cell))
	for _, domain := range *d.Domains {
		if host, err := license.Host(domain); err == nil && loneWord(host) && !strings.HasSuffix(domain, ".") {
			return fmt.Errorf("has %.40q, which does not look like a domain; if it is a host's whole name, end it with a dot", domain)
		}
	}
	return nil
}

func loneWord(host string) bool { return !strings.ContainsAny(host, ".:") && host != "localhost" }

func (d *draft) setStatus(word string) error {
	d.expired = d.expired || word == "expired"
	d.hasStatus = d.hasStatus || word != ""
	switch {
	case slices.Contains(stopped, word):
		d.stopped = true
	case slices.Contains(working, word):
	case d.dialect != plain:
		return errors.New("does not say whether the license works; write active or suspended")
	default:
		return errors.New("does not say whether the license works; write active or suspended, or name the file's tool with --from")
	}
	return nil
}

// stopIf reads a yes-or-no column that says whether the license works. One of the words stops it.
func (d *draft) stopIf(cell string, words []string) error {
	d.hasStatus = d.hasStatus || cell != ""
	return setFlagIf(&d.stopped, cell, words)
}

// setFlagIf sets the flag if the cell is one of the words. The cell must be empty, or say yes or no.
func setFlagIf(flag *bool, cell string, words []string) error {
	word := strings.ToLower(cell)
	if word != "" && !slices.Contains(yes, word) && !slices.Contains(no, word) {
		return errors.New("is neither yes nor no")
	}
	*flag = *flag || slices.Contains(words, word)
	return nil
}

// wholeNumber removes the empty decimals that a spreadsheet may add.
func wholeNumber(cell string) string {
	return strings.TrimSuffix(strings.TrimSuffix(cell, ".00"), ".0")
}

func (d *draft) setSeats(cell string) error {
	if unlimited(cell) {
		d.Unlimited = cell != "" && !strings.EqualFold(cell, "null")
		d.MaxActivations.Set = !d.Unlimited
		return nil
	}
	n, err := strconv.Atoi(wholeNumber(cell))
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

// readEndDate reads a date on which something ends. A date that has not started either gives the period
// that waits, or is left to the plan.
func (d *draft) readEndDate(into *field.Optional[*time.Time], waiting *license.Period, cell string) error {
	if strings.EqualFold(cell, notStarted) {
		*waiting = license.PlanPeriod
		return nil
	}
	if period, ok := strings.CutPrefix(cell, notStarted+": "); ok {
		*waiting = license.Period(period)
		into.Set = true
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
