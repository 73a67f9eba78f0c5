package conformance

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"keyward/internal/testkit/apptest"
)

const (
	nonce        = "00112233445566778899aabbccddeeff"
	anyProduct   = "*"
	maxKnownKeys = 16
)

// story records one case. It plays the product against a real server, with a vendor of its own.
type story struct {
	app
	t       *testing.T
	cluster *apptest.Cluster
	vendor  apptest.Consumer
	license apptest.License
	// outage and overLimit are a real 503 and a real 429.
	outage, overLimit apptest.Answer

	// builtIn are the public keys that the product has.
	builtIn keySet
	// key is what the product sends.
	key   string
	clock time.Duration
	steps []step
}

func (s *story) plan(fields string) {
	s.vendor.Post("/api/plans", `{"code": "pro", "name": "Pro", `+fields+`}`).Is(s.t, 201)
}

func (s *story) sell(key, fields string) {
	s.key = key
	s.license = s.vendor.Create(s.t, fmt.Sprintf(`{"name": "A customer", "key": %q, %s}`, key, fields))
}

// activated sells a license, and activates it.
func (s *story) activated(fields string) {
	s.sell(key, fields)
	s.activate(key, online("valid"), s.admission()...)
}

// admission is the requests of an activation that the server accepts.
func (s *story) admission() []exchange {
	return []exchange{s.ask("certificate"), s.ask("activate"), s.ask("certificate")}
}

// amend changes the license as its vendor.
func (s *story) amend(fields string) { s.vendor.Patch(s.license.Path(), "{"+fields+"}").Is(s.t, 200) }

// hasSeats asserts how many seats of a license are taken.
func (s *story) hasSeats(l apptest.License, want int) {
	require.Equal(s.t, want, s.cluster.Count(s.t, "activations WHERE license_id = $1", l.ID))
}

func (s *story) vendorDoes(action string) {
	s.vendor.Post(s.license.Path()+"/"+action, `{}`).Is(s.t, 200)
}

// request is what a library must send to a route. It gets no answer.
func (s *story) request(route string) exchange {
	r := request{Consumer: s.Consumer, Key: s.key, Fingerprint: s.Fingerprint, Domain: s.Domain}
	product := strings.TrimPrefix(s.Product, anyProduct)
	switch route {
	case "activate":
		r.Product = product
		r.Label = s.Label
	case "certificate":
		r.Product = product
		r.ReleasedAt = s.ReleasedAt
		r.Nonce = nonce
		for _, public := range s.builtIn.Keys[:min(len(s.builtIn.Keys), maxKnownKeys)] {
			r.KnownKeys = append(r.KnownKeys, public["kid"])
		}
	case "trials":
		r.Key = ""
		r.Plan = "pro"
		r.Email = email
		r.Label = s.Label
	}
	return exchange{Path: "/api/" + route, Request: r}
}

// renewal is the request with which a library checks a floating seat. It gets no answer.
func (s *story) renewal() exchange {
	e := s.request("certificate")
	e.Request.Heartbeat = true
	return e
}

// renew is renewal, with the server's answer.
func (s *story) renew() exchange { return s.renewal().gets(s.send(s.renewal())) }

func (s *story) send(e exchange) apptest.Answer {
	body, err := json.Marshal(e.Request)
	require.NoError(s.t, err)
	a := s.cluster.Client("").Post(e.Path, string(body))
	require.NoError(s.t, a.Err)
	return a
}

// ask is request, with the server's answer.
func (s *story) ask(route string) exchange { return s.request(route).gets(s.send(s.request(route))) }

func (e exchange) gets(a apptest.Answer) exchange { return e.reply(a.Status, string(a.Body)) }

func (e exchange) reply(status int, body string) exchange {
	e.Status, e.Body = status, body
	return e
}

// carrying returns the exchange with another JWT in its reply.
func (e exchange) carrying(jwt string) exchange {
	return e.reply(e.Status, strings.Replace(e.Body, e.jwt(), jwt, 1))
}

// jwt returns the certificate or the signed refusal in the reply.
func (e exchange) jwt() string { return token.FindString(e.Body) }

// fromStandby returns the exchange with its certificate as a standby signs it.
func (s *story) fromStandby(e exchange) exchange {
	stale := forge(s.t, e.jwt(), 1, "stale", true)
	return e.carrying(resign(s.t, stale, "exp", time.Now().Add(time.Hour).Unix()))
}

// certificate is one that was fetched by hand, without a nonce.
func (s *story) certificate() string {
	e := s.request("certificate")
	e.Request.Nonce = ""
	return apptest.Data[struct{ Certificate string }](s.t, s.send(e)).Certificate
}

func (s *story) add(st step, w want, exchanges ...exchange) {
	st.App, st.Clock, st.Want, st.Exchanges = s.app, int64(s.clock.Seconds()), w, exchanges
	s.steps = append(s.steps, st)
}

func (s *story) activate(typed string, w want, exchanges ...exchange) {
	s.add(step{Do: "activate", Key: typed}, w, exchanges...)
}

func (s *story) trial(w want, exchanges ...exchange) {
	s.add(step{Do: "trial", Plan: "pro", Email: email}, w, exchanges...)
}

func (s *story) check(w want, exchanges ...exchange) { s.add(step{Do: "check"}, w, exchanges...) }

func (s *story) deactivate(w want, exchanges ...exchange) {
	s.add(step{Do: "deactivate"}, w, exchanges...)
}

func (s *story) release(w want, exchanges ...exchange) { s.add(step{Do: "release"}, w, exchanges...) }

func (s *story) install(typed, certificate, reason string) {
	s.add(step{Do: "install", Key: typed, Certificate: certificate}, offline(reason))
}

func (s *story) checkOffline(reason string) { s.add(step{Do: "check_offline"}, offline(reason)) }

// at sets the clock, and checks offline.
func (s *story) at(clock time.Duration, reason string) {
	s.clock = clock
	s.checkOffline(reason)
}
