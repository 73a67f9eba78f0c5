package dev

import (
	"context"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"keyward/internal/provider/simulator"
	"keyward/internal/provider/statamicsim"
)

const callEvery = time.Second

// outage lets a newcomer break a simulator. A breaker changes state only when calls go through it,
// so outage also makes those calls.
type outage struct {
	broken, rejecting atomic.Bool
	// recovering is set from a break until a call has succeeded again.
	recovering atomic.Bool
}

// control puts its own routes in front of sim, which it serves below prefix. meddle changes a license behind
// Keyward's back, and says what it did.
func (o *outage) control(sim *simulator.Server, prefix string, meddle func() string) http.Handler {
	sim.SetFaults(func(simulator.Request) simulator.Fault {
		if o.rejecting.Load() {
			return simulator.Fault{Status: http.StatusUnauthorized}
		}
		return simulator.Fault{Reset: o.broken.Load()}
	})
	mux := http.NewServeMux()
	mux.Handle(prefix+"/", http.StripPrefix(prefix, sim))
	mux.HandleFunc("POST /break", func(w http.ResponseWriter, _ *http.Request) {
		o.broken.Store(true)
		o.recovering.Store(true)
		fmt.Fprintln(w, "The simulator drops every connection until POST /heal. Watch its account's breaker open at /admin.")
	})
	mux.HandleFunc("POST /reject", func(w http.ResponseWriter, _ *http.Request) {
		o.rejecting.Store(true)
		fmt.Fprintln(w, "The simulator rejects every token until POST /heal.")
	})
	mux.HandleFunc("POST /lose", func(w http.ResponseWriter, _ *http.Request) {
		sim.Script(http.MethodPost, simulator.Fault{AfterCommit: true, Reset: true})
		fmt.Fprintln(w, "The next create makes its license, and its reply is lost.")
	})
	mux.HandleFunc("POST /meddle", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintln(w, meddle(), "Keyward reports it at its next sync.")
	})
	mux.HandleFunc("POST /heal", func(w http.ResponseWriter, _ *http.Request) {
		o.broken.Store(false)
		o.rejecting.Store(false)
		fmt.Fprintln(w, "The simulator answers again. The breaker closes with its next probe.")
	})
	return mux
}

// meddle changes a site as a person on statamic.com might, and returns a description of the change.
func meddle(sim *statamicsim.Simulator) string {
	sites := sim.Sites(simulatorCredential)
	if len(sites) == 0 {
		sim.Add(simulatorCredential, statamicsim.Site{Name: "Made by hand", Domains: []string{"by-hand.example.com"}})
		return "A site was added behind Keyward's back."
	}
	site := sites[0]
	site.Name = "Renamed by hand at " + time.Now().Format(time.TimeOnly)
	sim.Replace(simulatorCredential, site)
	return "A site was renamed behind Keyward's back."
}

// callDuringOutages calls the API during each outage, until ctx ends.
func (o *outage) callDuringOutages(ctx context.Context, apiURL, token string) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(callEvery):
		}
		if o.recovering.Swap(false) && (listFails(ctx, apiURL, token) || o.broken.Load()) {
			o.recovering.Store(true)
		}
	}
}

// listFails requests the list of licenses, bypassing the cache, and reports whether the request
// failed.
func listFails(ctx context.Context, apiURL, token string) bool {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, apiURL+"/api/licenses", nil)
	if err != nil {
		return true
	}
	req.Header.Set("Authorization", "Bearer "+token)
	req.Header.Set("Cache-Control", "no-cache")
	req.Close = true
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return true
	}
	defer resp.Body.Close()
	return resp.StatusCode >= http.StatusInternalServerError
}
