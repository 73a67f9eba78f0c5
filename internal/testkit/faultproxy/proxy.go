// Package faultproxy is a loopback TCP proxy that breaks on request, to show
// how a client behaves when its server is gone, silent, or loses a reply.
//
// Markers are matched within one chunk, which is what one read from the client
// returns. For clients that send a small request and await its reply, a chunk
// is a round trip.
package faultproxy

import (
	"context"
	"net"
	"strings"
	"sync"
)

type mode int

const (
	healthy mode = iota
	cut
	silent
)

// A Proxy forwards connections to one target. It is safe for concurrent use.
type Proxy struct {
	dial          Dial
	skipRecording bool
	listener      net.Listener
	cancel        context.CancelFunc
	running       sync.WaitGroup

	mu          sync.Mutex
	target      string
	mode        mode
	links       map[*link]struct{}
	dropMarkers []string // markers given to DropReplyTo and not yet seen
	chunks      []string // all that was forwarded to the target
}

// Start listens on a free loopback port and forwards to target, a host:port.
// The proxy remembers what clients send, so it does not suit long, heavy use.
func Start(target string) (*Proxy, error) { return StartWith(new(net.Dialer).DialContext, target) }

// Dial connects to a target.
type Dial func(ctx context.Context, network, target string) (net.Conn, error)

// StartWith is [Start] with another way to reach the target.
func StartWith(dial Dial, target string) (*Proxy, error) { return start(dial, target, false) }

// StartName is [Start] for a proxy that acts like a server's DNS name, which [Proxy.Move] can point
// elsewhere. It records no traffic, so it suits heavy use, and [Proxy.Count] stays 0.
func StartName(target string) (*Proxy, error) {
	return start(new(net.Dialer).DialContext, target, true)
}

func start(dial Dial, target string, skipRecording bool) (*Proxy, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	p := &Proxy{dial: dial, target: target, skipRecording: skipRecording, listener: listener, cancel: cancel, links: map[*link]struct{}{}}
	p.running.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			p.running.Go(func() { p.serve(ctx, client) })
		}
	})
	return p, nil
}

// Addr returns the host:port for clients to dial.
func (p *Proxy) Addr() string { return p.listener.Addr().String() }

// Move leads new connections to another target, and leaves the open ones alone.
func (p *Proxy) Move(target string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.target = target
}

// Close ends every connection and waits for the proxy's goroutines.
func (p *Proxy) Close() {
	_ = p.listener.Close()
	p.cancel()
	p.running.Wait()
}

// Cut closes every connection, and closes new ones as soon as they arrive. The
// port stays bound, so that nobody can take it before [Proxy.Restore].
func (p *Proxy) Cut() { p.setMode(cut) }

// Silence keeps connections open, and accepts new ones, but discards whatever
// either side sends.
func (p *Proxy) Silence() { p.setMode(silent) }

// Restore forwards again. It closes the connections that lost bytes to
// [Proxy.Silence], since TCP never delivers a stream with a hole in it.
func (p *Proxy) Restore() { p.setMode(healthy) }

func (p *Proxy) setMode(m mode) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.mode = m
	for l := range p.links {
		if m == cut || m == healthy && l.lostBytes {
			l.close()
		}
	}
}

// DropReplyTo lets the next chunk that contains marker reach the target, then
// closes its connection in place of the reply. The target has done the work,
// and the client cannot know.
func (p *Proxy) DropReplyTo(marker string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.dropMarkers = append(p.dropMarkers, marker)
}

// Count returns how many of the chunks forwarded to the target so far contain
// marker. The empty marker counts them all.
func (p *Proxy) Count(marker string) (n int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, chunk := range p.chunks {
		if strings.Contains(chunk, marker) {
			n++
		}
	}
	return n
}
