// Package statamicsim simulates the Statamic Sites API, faults included, so
// that nothing but production ever calls a service that bills for each site.
//
// It follows the published documentation and has not been compared with the
// live service. Each choice that the documentation leaves open is marked
// "Assumption", and a driver should not depend on one.
package statamicsim

import (
	"sync"

	"keyward/internal/provider/simulator"
)

// Fault is what goes wrong with one request.
type Fault = simulator.Fault

// Request is what calls are counted by, and faults chosen by.
type Request = simulator.Request

// Simulator is an HTTP handler that serves /sites and /sites/{key}. Every
// non-empty bearer token is an account of its own, unless AddToken says otherwise. It is
// safe for concurrent use.
type Simulator struct {
	*simulator.Server
	path string // of the file that keeps the sites; empty for none

	mu       sync.Mutex
	accounts map[string][]record // by token, oldest first
	revoked  map[string]bool
	aliases  map[string]string // the account that each further token opens
	pageSize int
}

// New returns a healthy simulator that has no sites and keeps them in memory.
func New() *Simulator {
	s := &Simulator{accounts: make(map[string][]record), revoked: make(map[string]bool), aliases: make(map[string]string)}
	s.Server = simulator.NewServer(simulator.API{Apply: s.apply, Refuse: message})
	return s
}

// Revoke makes every later request with token a 401. Its sites are kept.
func (s *Simulator) Revoke(token string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.revoked[token] = true
}

// AddToken gives an account a further token, as a user can on statamic.com.
func (s *Simulator) AddToken(account, token string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.aliases[token] = account
}
