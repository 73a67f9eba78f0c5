package operator

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"keyward/internal/consumer"
	"keyward/internal/observe/requestlog"
	"keyward/internal/platform/postgres"
	"keyward/internal/provider/breaker"
	"keyward/internal/provider/operation"
	"keyward/internal/web/dashboard/ui"
)

type overview struct {
	Diagnosis diagnosis
	Breakers  []breaker.Status
	// Paused are the consumers whose account's breaker is not closed.
	Paused []pausedAccount

	// The rest is empty while Postgres is down.
	Window  string
	Route   string
	Total   *requestlog.Sum
	Charts  []ui.Chart
	Routes  []routeTraffic
	Backlog []operation.Backlog
	Review  []operation.Operation

	signals signals
}

type pausedAccount struct {
	consumer.Consumer
	State breaker.State
}

type routeTraffic struct {
	Route string
	*requestlog.Sum
}

func (d Dashboard) overview(v *ui.Visit) error {
	if !v.Can(ui.Admin) {
		return v.Redirect(ui.BaseOf(v.Grant.Consumer.ID) + "/home")
	}
	ctx := v.Context()
	o := overview{Window: "1h", Route: v.Filter("route"), signals: d.newSignals()}
	o.Breakers = o.signals.breakers
	steps := 60
	step := time.Minute
	if v.Filter("window") == "24h" {
		o.Window = "24h"
		steps = 96
		step = 15 * time.Minute
	}
	o.signals.db, o.signals.redis = d.Health(ctx)
	if o.signals.db != postgres.Down {
		err := d.readStored(ctx, &o, steps, step)
		if postgres.Unavailable(err) {
			// Postgres has failed since the last health check.
			o.signals.db = postgres.Down
			o.Total = nil
		} else if err != nil {
			return err
		}
	}
	o.Diagnosis = o.signals.diagnose()
	return ui.Render(v, templates, "overview", "Overview", o)
}

func (d Dashboard) readStored(ctx context.Context, o *overview, steps int, step time.Duration) error {
	if err := d.readTraffic(ctx, o, steps, step); err != nil {
		return err
	}
	if err := d.readJournal(ctx, o); err != nil {
		return err
	}
	if err := d.readQueues(ctx, &o.signals); err != nil {
		return err
	}
	err := d.readAccounts(ctx, &o.signals)
	o.Paused = o.signals.pausedAccounts()
	return err
}

func (s *signals) pausedAccounts() (paused []pausedAccount) {
	for _, status := range s.breakers {
		for _, a := range status.Accounts {
			for _, c := range s.ownersOf(a.Account) {
				paused = append(paused, pausedAccount{Consumer: c, State: a.State})
			}
		}
	}
	slices.SortFunc(paused, func(a, b pausedAccount) int { return cmp.Compare(a.Name, b.Name) })
	return paused
}

func (d Dashboard) readTraffic(ctx context.Context, o *overview, steps int, step time.Duration) error {
	now := time.Now()
	start := now.Truncate(step).Add(-time.Duration(steps-1) * step)
	series := make([]requestlog.Sum, steps)
	routes := map[string]*requestlog.Sum{}
	o.Total = &requestlog.Sum{}
	o.signals.routes = map[string]*requestlog.Sum{}
	err := d.Requests.Traffic(ctx, start, func(t *requestlog.Traffic) {
		if now.Sub(t.Minute) < breaker.Lately {
			o.signals.count(t)
		}
		if routes[t.Route] == nil {
			routes[t.Route] = &requestlog.Sum{}
			o.Routes = append(o.Routes, routeTraffic{Route: t.Route, Sum: routes[t.Route]})
		}
		routes[t.Route].Add(&t.Sum)
		if o.Route == "" || o.Route == t.Route {
			series[min(int(t.Minute.Sub(start)/step), steps-1)].Add(&t.Sum)
			o.Total.Add(&t.Sum)
		}
	})
	slices.SortFunc(o.Routes, func(a, b routeTraffic) int {
		return cmp.Or(cmp.Compare(b.Requests, a.Requests), cmp.Compare(a.Route, b.Route))
	})
	o.Charts = charts(series, o.Total, start, step)
	return err
}

func (d Dashboard) readJournal(ctx context.Context, o *overview) error {
	backlog, err := d.Journal.Backlog(ctx)
	if err != nil {
		return err
	}
	// Operations that are being checked or sent right now need no one's attention.
	o.Backlog = slices.DeleteFunc(backlog, func(b operation.Backlog) bool {
		return b.Count == 0 || b.State == operation.Checking || b.State == operation.Sent
	})
	o.signals.backlog = o.Backlog
	review, err := d.Journal.List(ctx, operation.Query{Status: string(operation.NeedsReview), Limit: 5})
	o.Review = review.Items
	return err
}

func (d Dashboard) holdBreaker(v *ui.Visit) (ui.Outcome, error) {
	name := ui.Capitalize(v.Param("provider"))
	if !v.Confirmed() && slices.Contains(d.Providers, v.Param("provider")) {
		return ui.Outcome{}, ui.Confirmation{
			Title: "Stop all calls to " + name + "?",
			Detail: "This holds for every consumer on " + name + " and every replica, until an admin resets the breaker. Their writes are refused " +
				"or queued, and their reads get the last good list, if there is one. To stop one account, use its consumer's Provider page.",
			Button: "Hold all calls",
		}
	}
	_, err := d.Breakers.Hold(v.Context(), v.Param("provider"))
	return ui.Done("/admin", "All calls to %s are held until you reset its breaker.", name), err
}

func (d Dashboard) resetBreaker(v *ui.Visit) (ui.Outcome, error) {
	_, err := d.Breakers.Reset(v.Context(), v.Param("provider"))
	return ui.Done("/admin", "The breakers of %s are closed, and calls go through. A hold on a single account stays.", ui.Capitalize(v.Param("provider"))), err
}

// autoRefresh makes the browser reload a page. It uses a header instead of a tag in the page, so that an error
// page reloads too.
func autoRefresh(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Refresh", "10")
		next.ServeHTTP(w, r)
	})
}
