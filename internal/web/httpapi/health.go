package httpapi

import (
	"context"
	"net/http"

	"keyward/internal/fault"
)

// Health reports which stores can be reached.
type Health func(context.Context) (postgres, redis bool)

type healthJSON struct {
	Status   string `json:"status"`
	Postgres string `json:"postgres,omitempty"`
	Redis    string `json:"redis,omitempty"`
}

func alive(w http.ResponseWriter, _ *http.Request) error {
	return reply(w, http.StatusOK, healthJSON{Status: "ok"})
}

// ready stays 200 while either store is up. Every replica shares them, so
// taking replicas out of service would turn a partial outage into a whole one.
func (s *Server) ready(w http.ResponseWriter, r *http.Request) error {
	if s.draining.Load() {
		return fault.New(fault.ServiceUnavailable, "this replica is shutting down")
	}
	health := healthJSON{Status: "ok", Postgres: "up", Redis: "up"}
	switch postgres, redis := s.Health(r.Context()); {
	case !postgres && !redis:
		return fault.New(fault.ServiceUnavailable, "neither Postgres nor Redis can be reached")
	case !postgres:
		health.Status, health.Postgres = "degraded", "down"
	case !redis:
		health.Status, health.Redis = "degraded", "down"
	}
	return reply(w, http.StatusOK, health)
}
