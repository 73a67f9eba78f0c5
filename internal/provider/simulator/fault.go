package simulator

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"time"
)

// Fault is what goes wrong with one request. The zero Fault is a healthy answer.
//
// At the fault point the simulator signals Arrived, waits for Delay and then
// for Hold, and fails in the first way that is set: Hang, Reset, HTML, Status.
// If none is, the request goes on normally, even if its client has gone. That
// is how a provider commits after the caller's timeout.
type Fault struct {
	// AfterCommit moves the fault point from before the request takes effect to after it. A list
	// has then already been read, so a delayed list shows the licenses as they were before the delay.
	AfterCommit bool

	Arrived chan<- struct{} // is sent to without blocking, so give it a buffer
	Delay   time.Duration
	Hold    <-chan struct{} // releases one request for each value, or all when closed

	Hang       bool   // never answer, until the client leaves or the simulator closes
	Reset      bool   // reset the TCP connection
	HTML       bool   // answer a challenge page, with Status or else 403
	Status     int    // answer a JSON error; a 3xx has a Location
	RetryAfter string // is the Retry-After header of an HTML or Status answer
}

// Script queues one fault for each of the next requests with method.
func (s *Server) Script(method string, faults ...Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.scripts[method] = append(s.scripts[method], faults...)
}

// SetFaults sets the rule that chooses the fault of each request that has no scripted one. A nil
// rule means no faults. The rule is called concurrently, and may use the simulator.
func (s *Server) SetFaults(rule func(Request) Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.rule = rule
}

func (s *Server) nextFault(req Request) Fault {
	s.mu.Lock()
	script := s.scripts[req.Method]
	rule := s.rule
	if len(script) > 0 {
		s.scripts[req.Method] = script[1:]
	}
	s.mu.Unlock()

	switch {
	case len(script) > 0:
		return script[0]
	case rule != nil:
		return rule(req)
	default:
		return Fault{}
	}
}

// inject carries out the fault. It returns the handler to serve instead of the real response, or
// nil if the request should continue.
func (s *Server) inject(client context.Context, f Fault) http.Handler {
	select {
	case f.Arrived <- struct{}{}:
	default:
	}
	if f.Delay > 0 {
		select {
		case <-time.After(f.Delay):
		case <-s.closed:
		}
	}
	if f.Hold != nil {
		select {
		case <-f.Hold:
		case <-s.closed:
		}
	}

	switch {
	case f.Hang:
		select {
		case <-client.Done():
		case <-s.closed:
		}
		return http.HandlerFunc(reset)
	case f.Reset:
		return http.HandlerFunc(reset)
	case f.HTML || f.Status != 0:
		return s.errorReply(f)
	default:
		return nil
	}
}

const challengePage = `<!DOCTYPE html>
<html lang="en"><title>One moment</title><p>Checking your browser.</p></html>
`

func (s *Server) errorReply(f Fault) Reply {
	status := cmp.Or(f.Status, http.StatusForbidden)
	answer := s.api.Refuse(status, http.StatusText(status))
	if f.HTML {
		answer.Header.Set("Content-Type", "text/html; charset=utf-8")
		answer.Body = []byte(challengePage)
	}
	if status/100 == 3 {
		// The location is relative, so a client that wrongly follows the redirect shows up in
		// Calls.
		answer.Header.Set("Location", "/login")
	}
	if f.RetryAfter != "" {
		answer.Header.Set("Retry-After", f.RetryAfter)
	}
	return answer
}

// reset drops the connection without an answer.
func reset(w http.ResponseWriter, _ *http.Request) {
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		panic(http.ErrAbortHandler) // HTTP/2 cannot be hijacked; this resets the stream
	}
	if tcp, ok := conn.(*net.TCPConn); ok {
		_ = tcp.SetLinger(0) // makes Close send RST in place of FIN
	}
	_ = conn.Close()
}
