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
	// marks are columns that only this tool writes. Any one of them identifies the tool.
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
		marks:    "lastrow",
		fields:   map[string]string{"lastrow": toNothing},
		closing:  "lastrow",
		unescape: unescapeInside,
	},
	{
		name:   "edd",
		marks:  "activatedurls",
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
		name:  "gumroad",
		marks: "recurringcharge fullyrefunded licensekeyenabled accessrevoked subscriptionenddate saletimestamp",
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
		harmless: map[string]string{"quantity": "1"},
		renewal:  "recurringcharge",
	},
	{
		name:  "woocommerce",
		marks: "timesactivatedmax timesactivated",
		// The plugin sets expires_at when it sells a key, so a key with only valid_for has not started.
		fields: map[string]string{"timesactivatedmax": "max_activations", "validfor": "unstarted_days"},
		notes:  "id userid source timesactivated createdby updatedat updatedby",
		words: map[string]map[string]string{
			"status":          {"inactive": "suspended"},
			"max_activations": {"0": "unlimited"},
			"unstarted_days":  {"0": ""},
		},
	},
	{
		name:   "cryptlex",
		marks:  "allowedactivations expirationstrategy",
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
		marks: "keyshort instancescount activationusage",
		notes: "id storeid customerid orderitemid variantid keyshort instancescount activationusage updatedat testmode",
		words: map[string]map[string]string{"status": {"inactive": "active"}},
	},
	{
		name:   "keygen",
		marks:  "maxmachines",
		fields: map[string]string{"maxmachines": "max_activations"},
		notes:  "id updated lastvalidated lastcheckin lastcheckout",
		words:  map[string]map[string]string{"status": {"inactive": "active"}},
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
		isMark := func(column string) bool { return listed(d.marks, bare(column)) }
		if d.name == bare(from) || (from == "" && slices.ContainsFunc(header, isMark)) {
			return d, nil
		}
	}
	if from != "" {
		return nil, fmt.Errorf("--from %.40q must be one of %s", from, strings.Join(Tools(), ", "))
	}
	return plain, nil
}

func listed(columns, name string) bool { return slices.Contains(strings.Fields(columns), name) }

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
