package dev

import (
	"context"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"keyward/internal/provider/statamicsim"
)

const callEvery = time.Second

// outage lets a newcomer break the simulator. A breaker moves only when calls
// go through it, so the outage also makes those calls.
type outage struct {
	broken atomic.Bool
	// unproven is set from a break until a call has succeeded again.
	unproven atomic.Bool
}

// control puts POST /break and POST /heal in front of sim.
func (o *outage) control(sim *statamicsim.Simulator) http.Handler {
	sim.SetFaults(func(statamicsim.Request) statamicsim.Fault { return statamicsim.Fault{Reset: o.broken.Load()} })
	mux := http.NewServeMux()
	mux.Handle("/", sim)
	mux.HandleFunc("POST /break", func(w http.ResponseWriter, _ *http.Request) {
		o.broken.Store(true)
		o.unproven.Store(true)
		fmt.Fprintln(w, "The simulator drops every connection until POST /heal. Watch its account's breaker open at /admin.")
	})
	mux.HandleFunc("POST /heal", func(w http.ResponseWriter, _ *http.Request) {
		o.broken.Store(false)
		fmt.Fprintln(w, "The simulator answers again. The breaker closes with its next probe.")
	})
	return mux
}

// exercise calls the API during each outage, until ctx ends.
func (o *outage) exercise(ctx context.Context, apiURL, token string) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(callEvery):
		}
		if o.unproven.Swap(false) && (listFails(ctx, apiURL, token) || o.broken.Load()) {
			o.unproven.Store(true)
		}
	}
}

// listFails asks for a list that the cache may not answer.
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
