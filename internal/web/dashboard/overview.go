package dashboard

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
)

// lately is how many minutes, the current one included, the diagnosis looks at.
const lately = 3

type overview struct {
	Diagnosis diagnosis
	Breakers  []breaker.Status
	// Troubled are the consumers whose account's breaker is not closed.
	Troubled []consumer.Consumer

	// The rest is empty while Postgres is down.
	Window  string
	Route   string
	Total   *requestlog.Sum
	Charts  []chart
	Routes  []routeTraffic
	Backlog []operation.Backlog
	Review  []operation.Operation

	recent requestlog.Sum
}

type routeTraffic struct {
	Route string
	*requestlog.Sum
}

func (d dashboard) overview(v *visit) error {
	if !v.can(admin) {
		return v.redirect(baseOf(v.grant.Consumer.ID) + "/home")
	}
	ctx := v.Context()
	o := overview{Breakers: d.Breakers.Statuses(), Window: "1h", Route: v.filter("route")}
	steps, step := 60, time.Minute
	if v.filter("window") == "24h" {
		o.Window, steps, step = "24h", 96, 15*time.Minute
	}
	db, redis := d.Health(ctx)
	if db != postgres.Down {
		if err := cmp.Or(d.readTraffic(ctx, &o, steps, step), d.readAttention(ctx, &o)); err != nil {
			return err
		}
	}
	o.Diagnosis = diagnose(db, redis, &o.recent, o.Breakers)
	return render(v, "overview", "Overview", o)
}

func (d dashboard) readTraffic(ctx context.Context, o *overview, steps int, step time.Duration) error {
	now := time.Now()
	start := now.Truncate(step).Add(-time.Duration(steps-1) * step)
	series, routes := make([]requestlog.Sum, steps), map[string]*requestlog.Sum{}
	o.Total = &requestlog.Sum{}
	err := d.Requests.Traffic(ctx, start, func(t *requestlog.Traffic) {
		if now.Sub(t.Minute) < lately*time.Minute {
			o.recent.Add(&t.Sum)
		}
		if routes[t.Route] == nil {
			routes[t.Route] = &requestlog.Sum{}
			o.Routes = append(o.Routes, routeTraffic{t.Route, routes[t.Route]})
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

func (d dashboard) readAttention(ctx context.Context, o *overview) error {
	backlog, err := d.Journal.Backlog(ctx)
	if err != nil {
		return err
	}
	// Operations that are being checked or sent this instant need nobody.
	o.Backlog = slices.DeleteFunc(backlog, func(b operation.Backlog) bool {
		return b.Count == 0 || b.State == operation.Checking || b.State == operation.Sent
	})
	review, err := d.Journal.List(ctx, operation.Query{Status: string(operation.NeedsReview), Limit: 5})
	if o.Review = review.Items; err != nil {
		return err
	}
	var accounts []string
	for _, status := range o.Breakers {
		for _, a := range status.Accounts {
			accounts = append(accounts, a.Account)
		}
	}
	if len(accounts) > 0 {
		o.Troubled, err = d.Consumers.OnAccounts(ctx, accounts)
	}
	return err
}

func (d dashboard) holdBreaker(v *visit) (outcome, error) {
	_, err := d.Breakers.Hold(v.Context(), v.param("provider"))
	return done("/admin", "Done."), err
}

func (d dashboard) resetBreaker(v *visit) (outcome, error) {
	_, err := d.Breakers.Reset(v.Context(), v.param("provider"))
	return done("/admin", "Done."), err
}

// reloading is a header, so that a page which reports a failure reloads too.
func reloading(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Refresh", "10")
		next.ServeHTTP(w, r)
	})
}
