// Package statamicsim simulates the Statamic Sites API, faults included, so
// that nothing but production ever calls a service that bills for each site.
//
// It follows the published documentation and has not been compared with the
// live service. Each choice that the documentation leaves open is marked
// "Assumption", and a driver should not depend on one.
package statamicsim

import (
	"io"
	"net/http"
	"strings"
	"sync"
)

// maxBody is far above any request that a driver has reason to send.
const maxBody = 1 << 20

// Simulator is an [http.Handler] that serves /sites and /sites/{key}. Every
// non-empty bearer token is an account of its own. It is safe for concurrent use.
type Simulator struct {
	path     string // of the file that keeps the sites; empty for none
	closed   chan struct{}
	inFlight sync.WaitGroup

	mu       sync.Mutex
	accounts map[string][]record // by token, oldest first
	revoked  map[string]bool
	pageSize int
	calls    map[Request]int
	scripts  map[string][]Fault // by method
	rule     func(Request) Fault
}

// Request is a request's method and token. The simulator counts calls and chooses faults by these.
type Request struct {
	Method string
	Token  string
}

// New returns a healthy simulator that has no sites and keeps them in memory.
func New() *Simulator {
	return &Simulator{
		closed:   make(chan struct{}),
		accounts: make(map[string][]record),
		revoked:  make(map[string]bool),
		calls:    make(map[Request]int),
		scripts:  make(map[string][]Fault),
	}
}

// Close drops hung requests, lets delayed and held ones go on, and waits for
// them to take effect. Later requests get a 503. Call it before closing the
// server, which would wait for those requests. It may be called more than once.
func (s *Simulator) Close() {
	s.mu.Lock()
	if !s.isClosed() {
		close(s.closed)
	}
	s.mu.Unlock()
	s.inFlight.Wait()
}

// Revoke makes every later request with token a 401. Its sites are kept.
func (s *Simulator) Revoke(token string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.revoked[token] = true
}

// Calls counts the requests received with method, or with any method if it is
// empty, whatever became of them.
func (s *Simulator) Calls(method string) int {
	return s.count(method, func(string) bool { return true })
}

// CallsBy is [Simulator.Calls] for one account.
func (s *Simulator) CallsBy(token, method string) int {
	return s.count(method, func(t string) bool { return t == token })
}

func (s *Simulator) count(method string, wantToken func(string) bool) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	total := 0
	for req, n := range s.calls {
		if (method == "" || req.Method == method) && wantToken(req.Token) {
			total += n
		}
	}
	return total
}

// ServeHTTP implements [http.Handler].
func (s *Simulator) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// The body is read before any fault, for two reasons. A request that takes effect late needs
	// its body after the client has gone. And net/http only notices that a client has gone once the
	// body has been read.
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if err != nil {
		message(http.StatusBadRequest, "The body could not be read.").ServeHTTP(w, r)
		return
	}
	s.process(r, body).ServeHTTP(w, r)
}

// process applies a request and its fault, and returns the response. The caller sends the response,
// so that Close never waits for a slow client.
func (s *Simulator) process(r *http.Request, body []byte) http.Handler {
	req := Request{Method: r.Method, Token: bearerToken(r)}
	if !s.admit(req) {
		return message(http.StatusServiceUnavailable, "The simulator is closed.")
	}
	defer s.inFlight.Done()

	fault := s.nextFault(req)
	var answer reply
	if fault.AfterCommit {
		answer = s.apply(r, req.Token, body)
	}
	if failure := fault.inject(r.Context(), s.closed); failure != nil {
		return failure
	}
	if !fault.AfterCommit {
		answer = s.apply(r, req.Token, body)
	}
	return answer
}

// admit counts req and, unless the simulator is closed, adds it to inFlight.
func (s *Simulator) admit(req Request) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls[req]++
	if s.isClosed() {
		return false
	}
	s.inFlight.Add(1)
	return true
}

func (s *Simulator) isClosed() bool {
	select {
	case <-s.closed:
		return true
	default:
		return false
	}
}

func bearerToken(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return token
}
