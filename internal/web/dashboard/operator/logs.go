package operator

import (
	"cmp"

	"keyward/internal/event"
	"keyward/internal/fault"
	"keyward/internal/field/cursor"
	"keyward/internal/license"
	"keyward/internal/observe/requestlog"
	"keyward/internal/web/dashboard/ui"
)

type requestsPage struct {
	logSearch
	ui.NamedListing[requestlog.Entry]
	// ClientsOnly is set while the dashboard's own requests are left out.
	ClientsOnly bool
	// Operations maps a request's id to the id of the operation that it started.
	Operations map[string]string
}

func (d Dashboard) listRequests(v *ui.Visit) error {
	p := requestsPage{logSearch: d.logSearch(v, "requests")}
	page, err := d.findRequests(v, &p)
	err = d.ShowFilterError(v, err)
	if err != nil {
		return err
	}
	if wider := p.widen(v); wider != "" && len(page.Items) == 0 && p.requestID() != "" {
		return v.Redirect(wider)
	}
	p.NamedListing, err = ui.WithNames(d.Dashboard, v, page, func(e requestlog.Entry) string { return e.ConsumerID }, nil)
	if err != nil {
		return err
	}
	var ids []string
	for _, e := range page.Items {
		ids = append(ids, e.ID.String())
	}
	p.Operations, err = d.Journal.OfRequests(v.Context(), ids)
	if err != nil {
		return err
	}
	return ui.Render(v, templates, "requests", "Requests", p)
}

func (d Dashboard) findRequests(v *ui.Visit, p *requestsPage) (none cursor.Page[requestlog.Entry], err error) {
	q := requestlog.Query{ConsumerID: consumerFilter(v, p.logSearch), RequestID: cmp.Or(p.requestID(), v.Filter("request_id"))}
	if p.Text != "" && p.requestID() == "" && p.id("con_") == "" {
		q.ConsumerID, err = d.Consumers.Meant(v.Context(), p.Text)
		if err != nil {
			return none, err
		}
		if q.ConsumerID == "" {
			return none, fault.Invalid("q", "must be the X-Request-Id of an answer, or a consumer's id or whole name")
		}
	}
	q.Status, err = v.Number("status")
	if err != nil {
		return none, err
	}
	p.ClientsOnly = q == requestlog.Query{} && v.Filter("all") == ""
	q.ClientsOnly = p.ClientsOnly
	q.Limit = ui.PerPage
	q.After, err = v.Cursor()
	if err != nil {
		return none, err
	}
	return d.Requests.Search(v.Context(), q)
}

type eventsPage struct {
	logSearch
	History ui.History
	// Sifted is the number of events that were scanned, if the search stopped before the page was full.
	Sifted int
}

// Known returns the names of what the page refers to.
func (p eventsPage) Known() ui.KnownNames { return p.History.Known }

func (d Dashboard) listEvents(v *ui.Visit) error {
	p := eventsPage{logSearch: d.logSearch(v, "events")}
	page, err := d.findEvents(v, p.logSearch)
	err = d.ShowFilterError(v, err)
	if err != nil {
		return err
	}
	if wider := p.widen(v); wider != "" && len(page.Items) == 0 && cmp.Or(p.id(subjects...), p.id("evt_"), p.requestID()) != "" {
		return v.Redirect(wider)
	}
	p.History, err = d.HistoryOf(v, page)
	if err != nil {
		return err
	}
	p.History.Detailed = true
	if !page.Next.IsZero() && len(page.Items) < ui.PerPage {
		p.Sifted = event.MaxSifted
	}
	if v.Consumer.ID != "" {
		return ui.Render(v, templates, "events", "History", p)
	}
	return ui.Render(v, templates, "events", "Events", p)
}

// subjects are the prefixes of the ids of what events are about.
var subjects = []string{"lic_", "op_", "pln_", "tok_", "whk_"}

func (d Dashboard) findEvents(v *ui.Visit, s logSearch) (page cursor.Page[event.Event], err error) {
	subject := s.id(subjects...)
	q := event.Query{ConsumerID: consumerFilter(v, s), SubjectID: cmp.Or(subject, v.Filter("subject_id")), Type: event.Type(v.Filter("type")), Limit: ui.PerPage}
	if id := s.id("evt_"); id != "" {
		e, err := d.Events.Get(v.Context(), id)
		if err == nil && (q.ConsumerID == "" || q.ConsumerID == e.ConsumerID) {
			page.Items = []event.Event{e}
		} else if fault.Is(err, fault.NotFound) {
			err = nil
		}
		return page, err
	}
	faults := fault.Fields{}
	sieve := event.Sieve{From: dateFilter(v, "from", faults), Until: dateFilter(v, "to", faults)}
	if !sieve.Until.IsZero() {
		faults.AddIf(sieve.Until.Before(sieve.From), "to", "must not be before the first day")
		sieve.Until = sieve.Until.AddDate(0, 0, 1)
	}
	switch {
	case subject != "", s.id("con_") == q.ConsumerID && q.ConsumerID != "":
		// The text is an id, which the query already filters by.
	case s.requestID() != "":
		sieve.Pattern = s.requestID()
	default:
		sieve.Pattern = license.Pattern(s.Text)
	}
	q.After, err = v.Cursor()
	if err != nil {
		return page, err
	}
	if err := faults.Err(); err != nil {
		return page, err
	}
	return d.Events.Sift(v.Context(), q, sieve)
}
