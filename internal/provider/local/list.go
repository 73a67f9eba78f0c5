package local

import (
	"context"
	"errors"
	"strconv"

	"keyward/internal/field"
	"keyward/internal/license"
	"keyward/internal/platform/postgres"
)

// hasReference is "true" or "false". An index has this expression.
const hasReference = `(l.reference <> '')::text`

// List implements license.Provider.
func (p Provider) List(ctx context.Context, q license.Query) (license.Page, error) {
	if !q.Part.IsZero() {
		return p.sift(ctx, q)
	}
	if q.Plan != "" {
		plan, err := p.Plan(ctx, q.Plan)
		if errors.Is(err, license.ErrNoSuchPlan) {
			return license.Page{Source: license.Source{Stale: postgres.ReadStandby(ctx)}}, nil
		} else if err != nil {
			return license.Page{}, err
		}
		q.Plan = plan.ID
	}
	sql, args := p.page(q)
	page, err := postgres.Read(ctx, p.db.Pool, func(ctx context.Context, db postgres.Querier) (license.Page, error) {
		rows, _ := db.Query(ctx, sql, args...)
		return collect(rows, q)
	})
	page.Source.Stale = postgres.ReadStandby(ctx)
	return page, err
}

// page returns the statement for a query. The filter that is likely to be the
// narrowest picks the index, and the others are checked on each row.
func (p Provider) page(q license.Query) (sql string, args []any) {
	var w postgres.Where
	seek := func(column, value string) {
		w.Seek("l.consumer_id", p.consumerID)
		w.Seek(column, value)
	}
	switch {
	case q.KeyEnd != "":
		return p.pageOfKeyEnd(q)
	case q.ByExpiry():
		return p.pageByExpiry(q)
	case q.Email != "":
		w.And("l.folded_email <> ''") // The index is partial, and is used only with this condition.
		seek("l.folded_email", field.Fold(q.Email))
		q.Email = ""
	case q.Reference != "":
		w.And("l.reference <> ''") // The index is partial, and is used only with this condition.
		seek("l.reference", q.Reference)
		q.Reference = ""
	case q.ProductionDomain != "":
		seek("l.domains[1]", q.ProductionDomain)
		q.ProductionDomain = ""
	case q.Domain != "":
		return p.pageOfDomain(q)
	case q.Plan != "":
		w.Seek("l.plan_id", q.Plan)
		q.Plan = ""
	case q.Status != "":
		return p.pageOfStatus(q)
	case q.HasReference != nil:
		seek(hasReference, strconv.FormatBool(*q.HasReference))
		q.HasReference = nil
	default:
		w.Seek("l.consumer_id", p.consumerID)
	}
	return p.selectPage("licenses l", &w, q)
}

func (p Provider) pageByExpiry(q license.Query) (sql string, args []any) {
	var w postgres.Where
	w.Seek("l.consumer_id", p.consumerID)
	if q.ExpiresBefore != nil {
		w.Beyond("l.expires_at", "<", *q.ExpiresBefore)
	}
	if q.ExpiresAfter != nil {
		w.Beyond("l.expires_at", ">", *q.ExpiresAfter)
	}
	p.addFilters(&w, q)
	clauses, args := w.InOrder(postgres.Ascending, "l.expires_at", "l.id", q.Position(), q.Limit)
	return `SELECT ` + columns + ` FROM licenses l` + clauses, args
}

func (p Provider) pageOfDomain(q license.Query) (sql string, args []any) {
	var w postgres.Where
	w.Seek("d.consumer_id", p.consumerID)
	w.Seek("d.domain", q.Domain)
	q.Domain = ""
	p.addFilters(&w, q)
	clauses, args := w.InOrder(postgres.Descending, "d.created_at", "d.license_id", q.After, q.Limit)
	// The LIMIT keeps the planner to one index probe for each license.
	return `SELECT ` + columns + ` FROM license_domains d,
		LATERAL (SELECT * FROM licenses WHERE id = d.license_id LIMIT 1) l` + clauses, args
}

// pageOfStatus finds licenses by the status in the index, and checks each against the clock. A list of
// expired licenses also merges in those that MarkExpired has not reached yet.
func (p Provider) pageOfStatus(q license.Query) (sql string, args []any) {
	var w postgres.Where
	w.Seek("l.consumer_id", p.consumerID)
	w.Seek(indexedStatus, string(q.Status))
	sql, args = p.selectPage("licenses l", &w, q)
	if q.Status != license.Expired {
		return sql, args
	}
	w = postgres.Where{Args: args}
	w.And("l.consumer_id = %s", p.consumerID)
	// OFFSET 0 stops the planner from pushing the outer conditions into the subquery, where they could lead it
	// to another index.
	unmarked, args := p.selectPage(`(SELECT * FROM licenses l WHERE `+newlyExpired+` OFFSET 0) l`, &w, q)
	return postgres.Merge(sql, unmarked, q.Limit), args
}

func (p Provider) selectPage(from string, w *postgres.Where, q license.Query) (sql string, args []any) {
	p.addFilters(w, q)
	clauses, args := w.NewestFirst(q.After, q.Limit)
	return `SELECT ` + columns + ` FROM ` + from + clauses, args
}

// addFilters adds the remaining filters, which are checked on each row and do not choose the index.
func (p Provider) addFilters(w *postgres.Where, q license.Query) {
	w.Filter("array_position(l.domains, %s) > 0", q.Domain)
	w.Filter("l.domains[1] = %s", q.ProductionDomain)
	w.Filter("l.reference = %s", q.Reference)
	w.Filter("l.folded_email = %s", field.Fold(q.Email))
	w.Filter("l.plan_id = %s", q.Plan)
	if q.HasReference != nil {
		w.And("(l.reference <> '') = %s", *q.HasReference)
	}
	if q.Search != "" {
		w.And("(strpos(l.folded_name, %s) > 0 OR l.id = (SELECT license_id FROM retired_keys WHERE consumer_id = %s AND hash = %s))",
			field.Fold(q.Search), p.consumerID, license.HashKey(q.Search))
	}
	// For a bare equality, the planner would expect so few rows that it would sort them instead of reading the
	// index in order. The coalesce prevents that estimate.
	w.Filter("coalesce("+status+" = %s, false)", string(q.Status))
}
