package httpapi

import (
	"context"
	"net/http"

	"keyward/internal/fault"
	"keyward/internal/platform/postgres"
	"keyward/internal/platform/redisconn"
)

// Health reports the state of Postgres and of Redis.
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

// ready answers 200 as long as Postgres, its standby or Redis can be used. All replicas share these
// stores, so taking replicas out of service for one failed store would turn a partial outage into a
// complete one.
func (s *Server) ready(w http.ResponseWriter, r *http.Request) error {
	if s.draining.Load() {
		return fault.New(fault.ServiceUnavailable, "this replica is shutting down")
	}
	standby := s.Standby(r.Context())
	primary, redis := s.Health(r.Context())
	if primary == postgres.Down && standby != postgres.Writable && redis != redisconn.Usable {
		return fault.New(fault.ServiceUnavailable, "neither store can be used: Postgres is down, and Redis's state is %q", redis)
	}
	health := healthJSON{Status: "ok", Postgres: primary, Redis: redis, Standby: standby}
	standbyDegraded := standby != "" && standby != postgres.Writable
	if primary != postgres.Writable || redis != redisconn.Usable || standbyDegraded {
		health.Status = "degraded"
	}
	return reply(w, http.StatusOK, health)
}
