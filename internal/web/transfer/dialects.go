package transfer

import (
	"fmt"
	"slices"
	"strings"
)

// dialect says how one tool's export differs from a plain spreadsheet. Columns are named as bare returns
// them, and a list of columns is separated by spaces.
type dialect struct {
	// name is the value of --from.
	name string
	// Any one of the marks identifies the tool. A mark is a column that only this tool writes, or several
	// columns joined by "+" if each of them alone could be in anyone's spreadsheet.
	marks string
	// fields maps the tool's own columns to fields.
	fields map[string]string
	// notes are columns that limit nothing. They go to the metadata without a question.
	notes string
	// superseded maps a column to a better one. If the file has both, the first is only a note.
	superseded map[string]string
	// harmless holds, for a column that can be a limit, the value with which the column limits nothing.
	harmless map[string]string
	// words translates the tool's cells, by field and in lower case.
	words map[string]map[string]string
	// unixTimes is true if a date may be a number of seconds since 1970.
	unixTimes bool
	// waitsIf holds, by column, the values which say that a period starts at the first activation.
	waitsIf map[string][]string
	// renewal is a yes-or-no column of a tool that lists sales. Such a list repeats a key for each
	// renewal, and has rows for sales without a key.
	renewal string
	// cancellation is a column with the date on which a subscription was cancelled.
	cancellation string
	// closing is a column that says yes in the last row of a complete file.
	closing string
	// unescape undoes what the tool did to every cell. It may be nil.
	unescape func(cell string) string
}

// plain is the dialect of a file from no known tool.
var plain = &dialect{name: "other"}

var dialects = []*dialect{
	{
		name:     "keyward",
		marks:    "lastrow updatesuntil+maxactivations+entitlements+meters",
		fields:   map[string]string{"lastrow": toNothing},
		closing:  "lastrow",
		unescape: unescapeInside,
	},
	{
		name:   "edd",
		marks:  "activatedurls+licenseid activatedurls+licensestatus+activationcount",
		fields: map[string]string{"activatedurls": "sites"},
		notes:  "licenseid customerid userid priceid activationcount",
		words: map[string]map[string]string{
			"status":          {"inactive": "active"},
			"max_activations": {"0": "unlimited"},
			"expires_at":      {"0": "never"},
		},
		unixTimes: true,
	},
	{
		name: "gumroad",
		marks: `purchaseid+recurringcharge purchaseid+fullyrefunded purchaseid+licensekeyenabled purchaseid+accessrevoked
			recurringcharge+fullyrefunded recurringcharge+subscriptionenddate saletimestamp+purchaseemail`,
		fields: map[string]string{
			"fullyrefunded": "suspended", "accessrevoked": "suspended", "licensekeyenabled": "enabled",
			"subscriptionenddate": "expires_at", "saletimestamp": "created_at",
		},
		notes: `recurringcharge donotcontact purchasetimeutctimezone subtotal taxes shipping saleprice fees nettotal tip
			taxincludedinprice streetaddress zipcode state partialrefund discountcode freetrialpurchase preorderauthorization
			preorderauthorizationtimeutctimezone itemprice variantsprice skuid affiliatecommission discover cancellationdate rating
			review licensekeyactivationcount paypaltransactionid paypalfeeamount stripefeeamount purchasingpowerparitydiscounted
			upsold sentabandonedcartemail utmcampaign utmterm utmcontent buyertotal buyerrefundedtotal`,
		// "Refunded?" is also set for a partial refund, after which the license still works.
		superseded: map[string]string{"refunded": "fullyrefunded"},
		// A larger quantity is the number of seats, if the product is sold by the seat.
		harmless:     map[string]string{"quantity": "1"},
		renewal:      "recurringcharge",
		cancellation: "cancellationdate",
	},
	{
		name:  "woocommerce",
		marks: "timesactivatedmax",
		// The plugin sets expires_at when it sells a key, so a key with only valid_for has not started.
		fields: map[string]string{"timesactivatedmax": "max_activations", "validfor": "unstarted_days"},
		notes:  "id userid source timesactivated createdby updatedat updatedby",
		words: map[string]map[string]string{
			// The plugin's table numbers the statuses sold, delivered, active, inactive and disabled.
			"status":          {"inactive": "suspended", "1": "sold", "2": "delivered", "3": "active", "4": "suspended", "5": "disabled"},
			"max_activations": {"0": "unlimited"},
			"unstarted_days":  {"0": ""},
		},
	},
	{
		name:   "cryptlex",
		marks:  "expirationstrategy allowedactivations+validity allowedactivations+allowedfloatingclients",
		fields: map[string]string{"allowedactivations": "max_activations", "validity": "valid_seconds", "subscriptioninterval": "valid_seconds"},
		notes: `id updatedat totalactivations totaldeactivations alloweddeactivations serversyncinterval serversyncgraceperiod
			allowedclockoffset expiringsooneventoffset`,
		harmless: map[string]string{
			"allowedfloatingclients": "0", "leaseduration": "0", "userlocked": "false", "allowvmactivation": "true", "allowcontaineractivation": "true",
		},
		words: map[string]map[string]string{
			"max_activations": {"-1": "unlimited"},
			"valid_seconds":   {"0": ""},
		},
		waitsIf: map[string][]string{"expirationstrategy": {"delayed", "rolling"}, "subscriptionstarttrigger": {"activation"}},
	},
	{
		name:  "lemonsqueezy",
		marks: "keyshort instancescount+activationlimit activationusage+activationlimit",
		notes: "id storeid customerid orderitemid variantid keyshort instancescount activationusage updatedat testmode",
		words: map[string]map[string]string{"status": {"inactive": "active"}},
	},
	{
		name:  "keygen",
		marks: "maxmachines+expiry+suspended maxmachines+lastvalidated maxmachines+lastcheckin",
		notes: "id updated lastvalidated lastcheckin lastcheckout",
		words: map[string]map[string]string{"status": {"inactive": "active"}},
	},
	plain,
}

// Tools returns the values that --from takes.
func Tools() []string {
	names := make([]string, len(dialects))
	for i, d := range dialects {
		names[i] = d.name
	}
	return names
}

// chooseDialect returns the dialect that the user named, or else the one that the header shows.
func chooseDialect(from string, header []string) (*dialect, error) {
	for _, d := range dialects {
		if d.name == bare(from) || (from == "" && d.wrote(header)) {
			return d, nil
		}
	}
	if from != "" {
		return nil, fmt.Errorf("--from %.40q must be one of %s", from, strings.Join(Tools(), ", "))
	}
	return plain, nil
}

// wrote reports whether a header has one of the tool's marks.
func (d *dialect) wrote(header []string) bool {
	lacks := func(name string) bool {
		return !slices.ContainsFunc(header, func(column string) bool { return bare(column) == name })
	}
	for mark := range strings.FieldsSeq(d.marks) {
		if !slices.ContainsFunc(strings.Split(mark, "+"), lacks) {
			return true
		}
	}
	return false
}

func listed(names, name string) bool {
	for candidate := range strings.FieldsSeq(names) {
		if candidate == name {
			return true
		}
	}
	return false
}

// fieldOf returns the field of a column that the tool defines, or "" for any other column.
func (d *dialect) fieldOf(name string, header []string) string {
	better := d.superseded[name]
	hasBetter := better != "" && slices.ContainsFunc(header, func(column string) bool { return bare(column) == better })
	if hasBetter || listed(d.notes, name) {
		return toMetadata
	}
	return d.fields[name]
}

// translate returns a cell of the field as a plain spreadsheet would have it.
func (d *dialect) translate(to, cell string) string {
	if words := d.words[to]; words != nil {
		if word, ok := words[strings.ToLower(wholeNumber(cell))]; ok {
			return word
		}
	}
	return cell
}
