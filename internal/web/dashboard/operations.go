package dashboard

import (
	"cmp"
	"net/url"
	"strings"
	"time"

	"keyward/internal/fault"
	"keyward/internal/field/cursor"
	"keyward/internal/license"
	"keyward/internal/provider/operation"
)

type operationsPage struct {
	logSearch
	named[operation.Operation]
	// Answering is set when the page shows one operation, because its form failed.
	Answering bool
	journal   *operation.Journal
}

// ResolvedBy returns when an unknown outcome will be known.
func (p operationsPage) ResolvedBy(op operation.Operation) time.Time { return p.journal.ResolvedBy(op) }

// difference is one field of an update.
type difference struct{ Field, From, To string }

// Differences returns what a write sets at the provider, and what was there before if Keyward knew.
func (operationsPage) Differences(op operation.Operation) (all []difference) {
	name, domains := op.Before()
	if c := op.Change.Name; c.Set {
		all = append(all, difference{"Name", name, c.Value})
	}
	if c := op.Change.Domains; c.Set {
		all = append(all, difference{"Domains", strings.Join(domains, ", "), strings.Join(c.Value, ", ")})
	}
	return all
}

func (d dashboard) listOperations(v *visit) error {
	p := operationsPage{logSearch: d.logSearch(v, "operations"), Answering: v.param("operation") != "", journal: d.Journal}
	page, err := d.findOperations(v, p.logSearch)
	if err = d.tolerate(v, err); err != nil {
		return err
	}
	if p.named, err = withNames(d, v, page, func(op operation.Operation) string { return op.ConsumerID }); err != nil {
		return err
	}
	return render(v, "operations", "Operations", p)
}

func (d dashboard) findOperations(v *visit, s logSearch) (none cursor.Page[operation.Operation], err error) {
	q := operation.Query{ConsumerID: v.whose(s), Status: v.filter("status"), ID: cmp.Or(v.param("operation"), s.id("op_"), v.filter("id")), Limit: perPage}
	switch request := s.requestID(); {
	case request != "":
		started, err := d.Journal.OfRequests(v.Context(), []string{request})
		if q.ID = started[request]; q.ID == "" {
			return none, err
		}
	case s.Text != "" && s.id("op_") == "" && (s.id("con_") == "" || s.id("con_") != q.ConsumerID):
		if q.Domain, err = license.Host(s.Text); err != nil {
			return none, fault.Invalid("q", "must be a domain, or the id of an operation or a request")
		}
	}
	if q.After, err = v.after(); err != nil {
		return none, err
	}
	return d.Journal.List(v.Context(), q)
}

func (v *visit) operationPage() string {
	return v.logs() + "/operations?id=" + url.QueryEscape(v.param("operation"))
}

func (d dashboard) settle(v *visit) (outcome, error) {
	ruling := operation.Ruling{Status: v.posted("status"), Key: v.posted("key"), Force: v.posted("force") != "", First: true}
	op, err := d.Journal.Settle(v.Context(), v.param("operation"), ruling)
	if op.State == operation.Failed {
		return done(v.operationPage(), "Settled: the %s of %s had no effect. It can be sent again.", op.Kind, cmp.Or(op.Domain, op.LicenseID)), err
	}
	return done(v.operationPage(), "Settled: the %s of %s took effect.", op.Kind, cmp.Or(op.Domain, op.LicenseID)), err
}

func (d dashboard) cancelOperation(v *visit) (outcome, error) {
	op, err := d.Journal.Cancel(v.Context(), v.consumer.ID, v.param("operation"))
	return done(v.operationPage(), "The %s of %s is canceled, and will not be sent.", op.Kind, cmp.Or(op.Domain, op.LicenseID)), err
}
