package local

import (
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"keyward/internal/field"
	"keyward/internal/license"
)

// This file maps a license to its row. Every statement that reads or writes a whole
// license takes its columns from here, and calls the table l.

// column pairs an SQL expression with the field that it is scanned into.
type column struct {
	sql    string
	target func(*license.License) any
}

type columnList []column

// verdictColumns are what a verdict depends on, besides the plan. Validation reads only these.
var verdictColumns = columnList{
	{"l.id", func(l *license.License) any { return &l.ID }},
	{"l.domains", func(l *license.License) any { return &l.Domains }},
	{status, func(l *license.License) any { return (*string)(&l.Terms.Status) }},
	{inGrace, func(l *license.License) any { return &l.Terms.InGrace }},
	{"l.expires_at", func(l *license.License) any { return &l.Terms.ExpiresAt }},
	{"l.grace", func(l *license.License) any { return (*string)(&l.Terms.Grace) }},
	{"l.updates_until", func(l *license.License) any { return &l.Terms.UpdatesUntil }},
	{"l.max_activations", func(l *license.License) any { return &l.Terms.MaxActivations }},
	{"l.unlimited_activations", func(l *license.License) any { return &l.Terms.UnlimitedActivations }},
	{"l.entitlements", func(l *license.License) any { return &l.Terms.Entitlements }},
	{"l.meters", func(l *license.License) any { return &l.Terms.Meters }},
	{"l.unstarted", func(l *license.License) any { return &l.Terms.Unstarted }},
	{"l.trial_of", func(l *license.License) any { return &l.Terms.TrialOf }},
	{"l.billing_day", func(l *license.License) any { return &l.Terms.BillingDay }},
	{"l.created_at", func(l *license.License) any { return &l.CreatedAt }},
}

// ownColumns are the whole license, without its plan.
var ownColumns = slices.Concat(verdictColumns, columnList{
	{"l.key", func(l *license.License) any { return &l.Key }},
	{"l.name", func(l *license.License) any { return &l.Name }},
	{"l.email", func(l *license.License) any { return &l.Terms.Email }},
	{"l.reference", func(l *license.License) any { return &l.Terms.Reference }},
	{"l.unpaid", func(l *license.License) any { return &l.Terms.Unpaid }},
	{"l.renews", func(l *license.License) any { return &l.Terms.Renews }},
	{"l.metadata", func(l *license.License) any { return (*[]byte)(&l.Terms.Metadata) }},
})

// columnValues returns what a write stores, by the name of the column.
func columnValues(l license.License) pgx.StrictNamedArgs {
	t := l.Terms
	values := pgx.StrictNamedArgs{
		"key":             l.Key,
		"name":            l.Name,
		"folded_name":     field.Fold(l.Name),
		"domains":         l.Domains,
		"suspended":       t.Status == license.Suspended,
		"unpaid":          t.Status == license.Suspended && t.Unpaid,
		"renews":          t.Renews,
		"expires_at":      t.ExpiresAt,
		"grace":           string(t.Grace),
		"grace_until":     t.GraceUntil(),
		"updates_until":   t.UpdatesUntil,
		"max_activations": t.MaxActivations,
		"entitlements":    t.Entitlements,
		"meters":          t.Meters,
		"unstarted":       t.Unstarted,
		"trial_of":        t.TrialOf,
		"billing_day":     t.BillingDay,
		"plan_id":         nil,
		"email":           t.Email,
		"folded_email":    field.Fold(t.Email),
		"reference":       t.Reference,
		"metadata":        []byte(t.Metadata),

		"unlimited_activations": t.UnlimitedActivations,
	}
	if t.Entitlements == nil {
		values["entitlements"] = license.Entitlements{}
	}
	if len(t.Meters) == 0 {
		values["meters"] = nil // A null tells validation that it need not look for counts.
	}
	if t.Plan != nil {
		values["plan_id"] = t.Plan.ID
	}
	return values
}

var (
	// columns is the select list that scan reads. The plan comes from a subquery rather than a
	// join, so that the list also works after RETURNING, and for a row whose lock was waited for.
	columns = ownColumns.sql() + `, (SELECT terms FROM plans WHERE id = l.plan_id)`

	// writtenNames are the keys of columnValues. The two lists spell them for a statement.
	writtenNames      = slices.Sorted(maps.Keys(columnValues(license.License{Terms: &license.Terms{}})))
	writtenColumns    = strings.Join(writtenNames, ", ")
	writtenParameters = "@" + strings.Join(writtenNames, ", @")
)

// sql returns the columns as a select list.
func (list columnList) sql() string {
	expressions := make([]string, len(list))
	for i, c := range list {
		expressions[i] = c.sql
	}
	return strings.Join(expressions, ", ")
}

// targets returns the arguments for Scan: the fields of l, and then more. The license must have Terms.
func (list columnList) targets(l *license.License, more ...any) []any {
	targets := make([]any, 0, len(list)+len(more))
	for _, c := range list {
		targets = append(targets, c.target(l))
	}
	return append(targets, more...)
}
