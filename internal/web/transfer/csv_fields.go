package transfer

import (
	"strings"

	"keyward/internal/field"
	"keyward/internal/license"
)

// csvField is something that a column of a CSV file can hold.
type csvField struct {
	name string
	// headers are the usual names of the column, without spaces. If a file has several, the earliest in this list wins.
	headers string
	// read puts a cell into the license that is being imported.
	read func(d *draft, cell string) error
	// write returns the cell for an export. It is nil if an export has no such column.
	write func(l *licenseOut) string
}

// csvFields has the fields in the order of an export's columns.
var csvFields = append([]csvField{
	{
		name:    "key",
		headers: "licensekey licencekey key productkey serialkey activationkey serialnumber serial licensecode activationcode license licence",
		read:    func(d *draft, cell string) error { return d.setKey(cell) },
		write:   func(l *licenseOut) string { return l.Key },
	},
	{
		name:    "name",
		headers: "name customername licensee licensename username buyername fullname customer",
		read: func(d *draft, cell string) error {
			d.Name = field.Some(oneLine(cell))
			return nil
		},
		write: func(l *licenseOut) string { return l.Name },
	},
	{
		name:    "email",
		headers: "email customeremail emailaddress useremail purchaseemail buyeremail billingemail owneremail",
		read: func(d *draft, cell string) error {
			d.Email = field.Some(cell)
			return nil
		},
		write: func(l *licenseOut) string { return l.Email },
	},
	{
		name:    "reference",
		headers: "reference orderid ordernumber ordernum order orderno purchaseid saleid transactionid",
		read: func(d *draft, cell string) error {
			d.Reference = field.Some(cell)
			return nil
		},
		write: func(l *licenseOut) string { return l.Reference },
	},
	{
		name:    "status",
		headers: "licensestatus licencestatus keystatus status",
		read:    func(d *draft, cell string) error { return d.setStatus(strings.ToLower(cell)) },
		write:   statusCell,
	},
	{
		name:    "plan",
		headers: "plan plancode",
		read: func(d *draft, cell string) error {
			d.Plan = field.Optional[string]{Value: cell, Set: cell != ""}
			return nil
		},
		write: func(l *licenseOut) string { return l.Plan },
	},
	{
		name:    "domains",
		headers: "domains domain",
		read:    func(d *draft, cell string) error { return d.setDomains(cell) },
		write:   func(l *licenseOut) string { return domainsCell(l.Domains) },
	},
	{
		name:    "created_at",
		headers: "createdat created createdon datecreated issuedat issued issuedate purchasedate orderdate",
		read:    func(d *draft, cell string) error { return d.setCreatedAt(cell) },
		write:   func(l *licenseOut) string { return dateCell(&l.CreatedAt, "") },
	},
	{
		name:    "expires_at",
		headers: "expiresat expires expiry expirydate expiration expirationdate expireson expiredate validuntil",
		read:    func(d *draft, cell string) error { return d.readEndDate(&d.ExpiresAt, &d.waiting.Duration, cell) },
		write:   func(l *licenseOut) string { return dateCell(l.ExpiresAt, l.waiting().Duration) },
	},
	{
		name:    "grace",
		headers: "grace",
		read: func(d *draft, cell string) error {
			d.Grace = field.Some(license.Period(cell))
			return nil
		},
		write: func(l *licenseOut) string { return string(l.grace()) },
	},
	{
		name:    "updates_until",
		headers: "updatesuntil",
		read:    func(d *draft, cell string) error { return d.readEndDate(&d.UpdatesUntil, &d.waiting.Updates, cell) },
		write:   func(l *licenseOut) string { return dateCell(l.UpdatesUntil, l.waiting().Updates) },
	},
	{
		name:    "max_activations",
		headers: "maxactivations activationlimit activationslimit limitactivations maxmachines maxseats seats",
		read:    func(d *draft, cell string) error { return d.setSeats(cell) },
		write:   seatLimitCell,
	},
	{
		name:    "entitlements",
		headers: "entitlements",
		read:    func(d *draft, cell string) error { return readObject(&d.Entitlements, cell) },
		write:   func(l *licenseOut) string { return objectCell(l.Entitlements) },
	},
	{
		name:    "meters",
		headers: "meters",
		read:    func(d *draft, cell string) error { return readObject(&d.Meters, cell) },
		write:   func(l *licenseOut) string { return objectCell(l.Meters) },
	},
	// Any number of columns can go into the metadata, so draft.addMetadata reads them.
	{
		name:  toMetadata,
		write: func(l *licenseOut) string { return objectCell(l.Metadata) },
	},

	{
		name:    "product",
		headers: "product productname itemname productcode productid",
		read: func(d *draft, cell string) error {
			d.product = cell
			return nil
		},
	},

	// These columns list the seats that are in use.
	{
		name:    "fingerprints",
		headers: "fingerprints fingerprint machineids machineid hardwareids hardwareid deviceids deviceid",
		read:    func(d *draft, cell string) error { return d.addFingerprints(cell) },
	},
	{
		name:    "sites",
		headers: "activatedsites activesites",
		read:    func(d *draft, cell string) error { return d.addSites(cell) },
	},

	// Other servers say in these columns whether a license works.
	{
		name:    "suspended",
		headers: "suspended disabled revoked refunded chargebacked licensedisabled banned",
		read:    func(d *draft, cell string) error { return d.stopIf(cell, yes) },
	},
	{
		name:    "enabled",
		headers: "enabled licenseenabled isenabled active isactive",
		read:    func(d *draft, cell string) error { return d.stopIf(cell, no) },
	},
	{
		name:    "disputed",
		headers: "disputed",
		read:    func(d *draft, cell string) error { return setFlagIf(&d.disputed, cell, yes) },
	},
	{
		name:    "dispute_won",
		headers: "disputewon",
		read:    func(d *draft, cell string) error { return setFlagIf(&d.disputeWon, cell, yes) },
	},
}, periodFields()...)

// headers has the usual names of each field's column, by the name of the field.
var headers = usualHeaders()

func usualHeaders() map[string]string {
	byField := map[string]string{}
	for _, f := range csvFields {
		if f.read != nil {
			byField[f.name] = f.headers
		}
	}
	return byField
}
