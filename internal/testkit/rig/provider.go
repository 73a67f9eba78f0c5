package rig

import (
	"net/http/httptest"

	"keyward/internal/provider/statamicsim"
)

// Provider is the simulator, served from this process on a loopback port.
type Provider struct {
	*statamicsim.Simulator
	server *httptest.Server
}

// StartProvider returns a healthy provider that has no sites.
func StartProvider() *Provider {
	sim := statamicsim.New()
	return &Provider{Simulator: sim, server: httptest.NewServer(sim)}
}

// URL returns the value for STATAMIC_URL.
func (p *Provider) URL() string { return p.server.URL }

// Close lets delayed requests take effect, and stops serving. The records can
// still be read, and are final. Closing twice is harmless.
func (p *Provider) Close() {
	p.Simulator.Close()
	p.server.Close()
}
