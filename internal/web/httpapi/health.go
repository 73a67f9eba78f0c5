package httpapi

import (
	"cmp"
	"context"
	"net/http"

	"keyward/internal/fault"
	"keyward/internal/platform/postgres"
	"keyward/internal/platform/redisconn"
)

// Health reports the state of both stores.
type Health func(context.Context) (postgres.State, redisconn.State)

type healthJSON struct {
	Status   string          `json:"status"`
	Postgres postgres.State  `json:"postgres,omitempty"`
	Redis    redisconn.State `json:"redis,omitempty"`
	Standby  postgres.State  `json:"standby,omitempty"`
}

func alive(w http.ResponseWriter, _ *http.Request) error {
	return reply(w, http.StatusOK, healthJSON{Status: "ok"})
}

// ready stays 200 while either store is of use. Every replica shares them, so
// taking replicas out of service would turn a partial outage into a whole one.
func (s *Server) ready(w http.ResponseWriter, r *http.Request) error {
	if s.draining.Load() {
		return fault.New(fault.ServiceUnavailable, "this replica is shutting down")
	}
	health := healthJSON{Status: "ok", Standby: s.Standby(r.Context())}
	switch health.Postgres, health.Redis = s.Health(r.Context()); {
	case health.Postgres == postgres.Down && health.Standby != postgres.Writable && health.Redis != redisconn.Usable:
		return fault.New(fault.ServiceUnavailable, "neither store can be used: Postgres is down, and Redis's state is %q", health.Redis)
	case health.Postgres != postgres.Writable || health.Redis != redisconn.Usable || cmp.Or(health.Standby, postgres.Writable) != postgres.Writable:
		health.Status = "degraded"
	}
	return reply(w, http.StatusOK, health)
}
