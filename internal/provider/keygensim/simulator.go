// Package keygensim simulates the part of Keygen's API that Keyward uses, faults included, so that
// nothing but production ever calls the service.
//
// It follows Keygen's published source at API version 1.8, and has not been compared with the live
// service.
package keygensim

import (
	"fmt"
	"log/slog"
	"sync"

	"keyward/internal/provider/simulator"
)

// Simulator is an HTTP handler that serves /accounts/{account}/..., which is what lies below Keygen's
// /v1. It is safe for concurrent use.
type Simulator struct {
	*simulator.Server
	path string // of the file that keeps the accounts; empty for none

	mu       sync.Mutex
	accounts map[string]*Account // by slug
}

// New returns a healthy simulator that has no accounts and keeps them in memory.
func New() *Simulator {
	s := &Simulator{accounts: make(map[string]*Account)}
	s.Server = simulator.NewServer(simulator.API{Apply: s.apply, Refuse: refuse})
	return s
}

// Open is like [New], but keeps the accounts in the file at path, which it creates if need be. Every
// change rewrites the file, so it suits small accounts only.
func Open(path string) (*Simulator, error) {
	s := New()
	s.path = path
	if err := simulator.Load(path, &s.accounts); err != nil {
		return nil, fmt.Errorf("load simulated accounts from %s: %w", path, err)
	}
	for _, a := range s.accounts {
		a.sim = s
	}
	// Save at once, so that an unwritable path is reported to the caller. Later failures can only be
	// logged.
	if err := simulator.Save(path, s.accounts); err != nil {
		return nil, fmt.Errorf("save simulated accounts: %w", err)
	}
	return s, nil
}

// commit saves a change; the caller holds s.mu. If the accounts cannot be saved they stay in memory,
// and the next change tries again.
func (s *Simulator) commit() {
	if s.path == "" {
		return
	}
	if err := simulator.Save(s.path, s.accounts); err != nil {
		slog.Error("simulated accounts were not saved", "error", err)
	}
}
