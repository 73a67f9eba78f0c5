package faultproxy

import (
	"context"
	"net"
	"slices"
	"strings"
)

// A link pairs a client's connection with the proxy's connection to the target. The proxy's mutex
// guards its flags.
type link struct {
	client, server net.Conn
	lostBytes      bool
	dropReply      bool
}

func (l *link) close() {
	_ = l.client.Close()
	_ = l.server.Close()
}

// serve relays between client and the target until either hangs up or ctx is done.
func (p *Proxy) serve(ctx context.Context, client net.Conn) {
	p.mu.Lock()
	target := p.target
	p.mu.Unlock()
	server, err := p.dial(ctx, "tcp", target)
	if err != nil {
		_ = client.Close()
		return
	}
	l := &link{client: client, server: server}
	defer l.close()
	defer context.AfterFunc(ctx, l.close)()
	if !p.add(l) {
		return
	}
	defer p.remove(l)

	p.running.Go(func() {
		defer l.close()
		relay(client, server, func([]byte) bool { return p.passReply(l) })
	})
	relay(server, client, func(chunk []byte) bool { return p.passRequest(l, string(chunk)) })
}

// relay copies from src to dst each chunk for which pass returns true, until a read or a write fails.
func relay(dst, src net.Conn, pass func(chunk []byte) bool) {
	buf := make([]byte, 64<<10)
	for {
		n, err := src.Read(buf)
		if n > 0 && pass(buf[:n]) {
			_, err = dst.Write(buf[:n])
		}
		if err != nil {
			return
		}
	}
}

// add reports false if the proxy is refusing connections.
func (p *Proxy) add(l *link) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.mode == cut {
		return false
	}
	p.links[l] = struct{}{}
	return true
}

func (p *Proxy) remove(l *link) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.links, l)
}

func (p *Proxy) passRequest(l *link, chunk string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.mode != healthy {
		l.lostBytes = true
		return false
	}
	if !p.skipRecording {
		p.chunks = append(p.chunks, chunk)
	}
	if i := slices.IndexFunc(p.dropMarkers, func(marker string) bool { return strings.Contains(chunk, marker) }); i >= 0 {
		p.dropMarkers = slices.Delete(p.dropMarkers, i, i+1)
		l.dropReply = true
	}
	return true
}

func (p *Proxy) passReply(l *link) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.mode != healthy:
		l.lostBytes = true
	case l.dropReply:
		l.close()
	default:
		return true
	}
	return false
}
