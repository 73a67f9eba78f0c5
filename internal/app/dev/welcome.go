package dev

import (
	"fmt"
	"strings"
)

const welcome = `
Keyward is at %[1]s, and its API reference at %[1]s/docs

Issue a license:

  curl %[1]s/api/licenses -H 'Authorization: Bearer %[2]s' -d '{"name": "My first license", "domain": "example.com"}'

Sign in to the dashboard at %[1]s/admin with this token:

  %[4]s

The public keys to build into a product are at %[1]s/.well-known/jwks.json?consumer=%[5]s

%[3]s holds KEYWARD_URL, the id of the first token's consumer as KEYWARD_CONSUMER, and these tokens:

  KEYWARD_TOKEN            licenses from the built-in provider, as above
  KEYWARD_SIMULATOR_TOKEN  licenses through the Statamic driver
  KEYWARD_KEYGEN_TOKEN     licenses through the Keygen driver
  KEYWARD_ADMIN_TOKEN      consumers, tokens and the request log

`

const simulatorWelcome = `The Statamic consumer talks to a simulator, not to statamic.com. Nothing is bought.
Break the simulator, watch that consumer's breaker open on the dashboard, then heal it:

  curl -X POST %[1]sbreak
  curl -X POST %[1]sheal

It also takes POST /lose (the next create's reply), /meddle (with a site, behind Keyward's back) and /reject (tokens).

`

// Welcome tells a newcomer what is running, and what to try first.
func (s *Stack) Welcome() string {
	var b strings.Builder
	fmt.Fprintf(&b, welcome, s.env.url, s.env.localToken, s.envPath(), s.env.adminToken, s.env.consumerID)
	fmt.Fprintf(&b, shopWelcome, s.env.stripeURL)
	fmt.Fprintf(&b, mailWelcome, s.env.mailURL)
	if s.simulated {
		fmt.Fprintf(&b, simulatorWelcome, &s.Config.StatamicURL)
	} else {
		fmt.Fprintf(&b, "STATAMIC_URL is set, so no simulator was started: Statamic consumers call %s\n"+
			"The seeded one has a made-up provider token, which the admin can replace.\n", s.Config.StatamicURL.Redacted())
	}
	if s.simulatesKeygen {
		fmt.Fprintf(&b, "The Keygen consumer has a simulator of its own, which takes the same POSTs at %s\n\n", s.env.keygenURL)
	} else {
		fmt.Fprintf(&b, "KEYGEN_URL is set, so no Keygen consumer was seeded, and any that exists calls %s\n", s.Config.KeygenURL.Redacted())
	}
	if s.inProcessRedis {
		b.WriteString("redis-server is not on PATH, so an in-process imitation stands in for it.\n")
	}
	b.WriteString("Ctrl-C stops everything and keeps the data.\n\n")
	return b.String()
}
