// Package simulator is what the simulated providers share: it counts their calls, makes them fail in
// the ways that a real service does, and keeps their data in a file.
package simulator

import (
	"io"
	"net/http"
	"strings"
	"sync"
)

// maxBody is far above any request that a driver has reason to send.
const maxBody = 1 << 20

// API is how one provider behaves while it is healthy.
type API struct {
	// Apply makes a request take effect, atomically, and returns its answer.
	Apply func(r *http.Request, token string, body []byte) Reply
	// Refuse returns an error in the provider's format.
	Refuse func(status int, text string) Reply
}

// Server is an [http.Handler] that serves an API, with faults. It is safe for concurrent use.
type Server struct {
	api      API
	closed   chan struct{}
	inFlight sync.WaitGroup

	mu      sync.Mutex
	calls   map[Request]int
	scripts map[string][]Fault // by method
	rule    func(Request) Fault
}

// Request is a request's method and token. The server counts calls and chooses faults by these.
type Request struct {
	Method string
	Token  string
}

// NewServer returns a server that has no faults yet.
func NewServer(api API) *Server {
	return &Server{
		api:     api,
		closed:  make(chan struct{}),
		calls:   make(map[Request]int),
		scripts: make(map[string][]Fault),
	}
}

// Close drops hung requests, lets delayed and held ones go on, and waits for
// them to take effect. Later requests get a 503. Call it before closing the
// server, which would wait for those requests. It may be called more than once.
func (s *Server) Close() {
	s.mu.Lock()
	if !s.isClosed() {
		close(s.closed)
	}
	s.mu.Unlock()
	s.inFlight.Wait()
}

// Calls counts the requests received with method, or with any method if it is
// empty, whatever became of them.
func (s *Server) Calls(method string) int {
	return s.count(method, func(string) bool { return true })
}

// CallsBy is [Server.Calls] for one token.
func (s *Server) CallsBy(token, method string) int {
	return s.count(method, func(t string) bool { return t == token })
}

func (s *Server) count(method string, wantToken func(string) bool) int {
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
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// The body is read before any fault, for two reasons. A request that takes effect late needs
	// its body after the client has gone. And net/http only notices that a client has gone once the
	// body has been read.
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if err != nil {
		s.api.Refuse(http.StatusBadRequest, "The body could not be read.").ServeHTTP(w, r)
		return
	}
	s.process(r, body).ServeHTTP(w, r)
}

// process applies a request and its fault, and returns the response. The caller sends the response,
// so that Close never waits for a slow client.
func (s *Server) process(r *http.Request, body []byte) http.Handler {
	req := Request{Method: r.Method, Token: bearerToken(r)}
	if !s.admit(req) {
		return s.api.Refuse(http.StatusServiceUnavailable, "The simulator is closed.")
	}
	defer s.inFlight.Done()

	fault := s.nextFault(req)
	var answer Reply
	if fault.AfterCommit {
		answer = s.api.Apply(r, req.Token, body)
	}
	if failure := s.inject(r.Context(), fault); failure != nil {
		return failure
	}
	if !fault.AfterCommit {
		answer = s.api.Apply(r, req.Token, body)
	}
	return answer
}

// admit counts req and, unless the simulator is closed, adds it to inFlight.
func (s *Server) admit(req Request) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls[req]++
	if s.isClosed() {
		return false
	}
	s.inFlight.Add(1)
	return true
}

func (s *Server) isClosed() bool {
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
