package conformance

import (
	"strings"
	"time"
)

var refusalStories = []namedStory{
	{"a refusal that is unsigned, stale, forged or another's is no answer", func(s *story) {
		s.activated(oneSeat)
		certificate := s.ask("certificate").jwt()
		s.vendorDoes("suspend")
		refused := s.ask("certificate")
		earlier := s.request("certificate")
		earlier.Request.Nonce = "an-earlier-nonce"
		otherKey := s.request("certificate")
		otherKey.Request.Key = "ANOTHER-KEY"
		otherServer := s.request("certificate")
		otherServer.Request.Consumer = "con_" + strings.Repeat("a", 26)
		for _, unsure := range []exchange{
			refused.carrying(""),
			refused.carrying(certificate),
			refused.carrying(forge(s.t, refused.jwt(), 1, "verdict", "expired")),
			refused.carrying(resign(s.t, refused.jwt(), "consumer", s.cluster.Admin.ID)),
			refused.carrying(resign(s.t, refused.jwt(), "iss", "keyward")),
			refused.gets(s.send(earlier).Is(s.t, 422)),
			refused.gets(s.send(otherKey).Is(s.t, 422)),
			refused.gets(s.send(otherServer).Is(s.t, 422)),
		} {
			s.check(want{Reason: "valid", Offline: true, Cause: true}, unsure)
		}
		s.install(key, refused.jwt(), "certificate_invalid")
		s.checkOffline("valid")

		// The signed verdict counts, and not the one beside it.
		s.check(online("suspended"), refused.reply(422, strings.ReplaceAll(refused.Body, "suspended", "product_mismatch")))
		s.deactivate(offline("no_license"), s.ask("deactivate"))
		s.activate(key, online("unreachable"), refused.carrying(""))
	}},
	{"a refused deactivation erases the license only if the server confirms it", func(s *story) {
		s.plan(floating)
		s.activated(onPlan)
		kept := want{Reason: "valid", Offline: true, Fails: true}
		const (
			suspended = `{"status": 422, "code": "license_invalid", "verdict": "suspended", "request_id": "x"}`
			notFound  = `{"status": 422, "code": "license_invalid", "verdict": "not_found", "request_id": "x"}`
			malformed = `{"status": 422, "code": "validation_failed", "request_id": "x"}`
		)
		free := s.request("deactivate")
		confirm := s.request("certificate")
		for _, unsigned := range []string{suspended, notFound, malformed} {
			s.deactivate(kept, free.reply(422, unsigned), confirm.reply(422, unsigned))
			s.release(kept, free.reply(422, unsigned), confirm.reply(422, unsigned))
		}
		s.deactivate(kept, free.reply(422, notFound), s.ask("certificate"))
		// A suspended license still holds its seats.
		s.vendorDoes("suspend")
		s.deactivate(kept, free.reply(422, suspended), s.ask("certificate"))

		s.vendorDoes("rotate")
		s.deactivate(kept, s.ask("deactivate"), confirm)
		s.release(offline("not_activated"), s.ask("deactivate"), s.ask("certificate"))
		s.deactivate(offline("no_license"), s.ask("deactivate"), s.ask("certificate"))
	}},
	{"a refused activation erases nothing", func(s *story) {
		s.plan(floating)
		s.activated(onPlan)
		good := s.ask("certificate")
		s.vendorDoes("suspend")
		s.activate(key, online("valid"), good, s.ask("activate"))
		s.checkOffline("valid")
	}},
	{"a refusal of one build keeps the certificate for an earlier build", func(s *story) {
		const earlier, later = "2029-01-01T00:00:00Z", "2031-01-01T00:00:00Z"
		s.ReleasedAt = earlier
		s.activated(oneSeat)
		// The saved certificate has no end of updates, so only the saved refusal can stop the later build.
		s.amend(`"updates_until": "2030-01-01T00:00:00Z"`)
		s.ReleasedAt = later
		s.check(online("version_not_covered"), s.ask("certificate"))
		s.checkOffline("version_not_covered")
		s.ReleasedAt = earlier
		s.checkOffline("valid")

		s.Product = "viewer"
		s.check(online("product_mismatch"), s.ask("certificate"))
		s.checkOffline("product_mismatch")
		s.Product = anyProduct
		s.checkOffline("valid")

		s.amend(`"updates_until": null`)
		s.ReleasedAt = later
		s.check(online("valid"), s.ask("certificate"))
		s.checkOffline("valid")
	}},
	{"a standby's certificate replaces only one that ends sooner", func(s *story) {
		s.activated(oneSeat)
		stale := s.fromStandby(s.ask("certificate"))
		s.check(online("valid"), stale)
		s.activate(key, online("valid"), stale, s.request("activate").gets(s.outage))
		s.install(key, stale.jwt(), "valid")
		s.at(10*day, "valid")

		s.clock = 0
		brief := s.ask("certificate")
		s.check(online("valid"), brief.carrying(resign(s.t, brief.jwt(), "exp", time.Now().Add(10*time.Minute).Unix())))
		s.check(online("valid"), stale)
		s.at(30*time.Minute, "valid")
		s.at(2*time.Hour, "certificate_expired")
	}},
}
