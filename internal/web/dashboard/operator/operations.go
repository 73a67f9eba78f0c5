package operator

import (
	"cmp"
	"net/url"
	"strings"
	"time"

	"keyward/internal/provider/operation"
	"keyward/internal/web/dashboard/ui"
)

type operationsPage struct {
	logSearch
	ui.NamedListing[operation.Operation]
	// Answering is set when the page shows one operation, because its form failed.
	Answering bool
	journal   *operation.Journal
}

// ResolvedBy returns the time by which an operation's unknown outcome will be known.
func (p operationsPage) ResolvedBy(op operation.Operation) time.Time { return p.journal.ResolvedBy(op) }

// difference is one field of an update.
type difference struct{ Field, From, To string }

// Differences returns what a write sets at the provider, and what was there before if Keyward knew.
func (operationsPage) Differences(op operation.Operation) (all []difference) {
	name, domains := op.Before()
	if c := op.Change.Name; c.Set {
		all = append(all, difference{Field: "Name", From: name, To: c.Value})
	}
	if c := op.Change.Domains; c.Set {
		all = append(all, difference{
			Field: "Domains",
			From:  strings.Join(domains, ", "),
			To:    strings.Join(c.Value, ", "),
		})
	}
	if c := op.Change.Terms.ExpiresAt; c.Set {
		expiry := difference{Field: "Expires", To: "never"}
		if c.Value != nil {
			expiry.To = ui.Timestamp(*c.Value)
		}
		all = append(all, expiry)
	}
	if c := op.Change.Terms.MaxActivations; c.Set {
		all = append(all, difference{Field: "Seats", To: cmp.Or(ui.LimitText(c.Value), "the plan's")})
	}
	return all
}

func (d Dashboard) listOperations(v *ui.Visit) error {
	p := operationsPage{logSearch: d.logSearch(v, "operations"), Answering: v.Param("operation") != "", journal: d.Journal}
	page, err := d.findOperations(v, p.logSearch)
	err = d.ShowFilterError(v, err)
	if err != nil {
		return err
	}
	if wider := p.widen(v); wider != "" && len(page.Items) == 0 {
		exact, err := d.namesAnOperation(v, p.logSearch)
		if err != nil {
			return err
		}
		if exact {
			return v.Redirect(wider)
		}
	}
	p.NamedListing, err = ui.WithNames(d.Dashboard, v, page, func(op operation.Operation) string { return op.ConsumerID },
		func(op operation.Operation) []string { return ui.UnnamedIn(op.Actor()) })
	if err != nil {
		return err
	}
	return ui.Render(v, templates, "operations", "Operations", p)
}

func operationPath(v *ui.Visit) string {
	return logsBase(v) + "/operations?id=" + url.QueryEscape(v.Param("operation"))
}

func (d Dashboard) cancelOperation(v *ui.Visit) (ui.Outcome, error) {
	op, err := d.Journal.Cancel(v.Context(), v.Consumer.ID, v.Param("operation"))
	return ui.Done(operationPath(v), "The %s of %s is canceled, and will not be sent.", op.Kind, op.Subject()), err
}
