package rig

import (
	"crypto/rand"
	"net/http"
	"net/http/httptest"
	"time"

	"keyward/internal/provider/keygensim"
	"keyward/internal/provider/statamicsim"
)

// KeygenPolicy is the id of the policy that every account from AddKeygenAccount has.
const KeygenPolicy = "0b1f8c52-7d34-4e6a-a1c9-5e2d7f90b436"

// Provider is the simulators, served from this process on a loopback port. Its own methods are those of
// Statamic's simulator.
type Provider struct {
	*statamicsim.Simulator
	Keygen *keygensim.Simulator
	server *httptest.Server
}

// StartProvider returns healthy simulators that have no licenses.
func StartProvider() *Provider {
	p := &Provider{Simulator: statamicsim.New(), Keygen: keygensim.New()}
	mux := http.NewServeMux()
	mux.Handle("/", p.Simulator)
	mux.Handle("/v1/", http.StripPrefix("/v1", p.Keygen))
	p.server = httptest.NewServer(mux)
	return p
}

// URL returns the value for STATAMIC_URL.
func (p *Provider) URL() string { return p.server.URL }

// KeygenURL returns the value for KEYGEN_URL.
func (p *Provider) KeygenURL() string { return p.server.URL + "/v1" }

// AddKeygenAccount opens an account that has KeygenPolicy, and no licenses.
func (p *Provider) AddKeygenAccount(slug string) *keygensim.Account {
	account := p.Keygen.Account(slug, rand.Text())
	account.AddPolicy(keygensim.Policy{ID: KeygenPolicy, Name: "Yearly", Duration: 365 * 24 * time.Hour})
	return account
}

// Close lets delayed requests take effect, and stops serving. The records can
// still be read, and are final. Closing twice is harmless.
func (p *Provider) Close() {
	p.Simulator.Close()
	p.Keygen.Close()
	p.server.Close()
}
