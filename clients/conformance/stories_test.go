package conformance

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"keyward/internal/testkit/apptest"
)

const (
	key      = "ABCDE-FGHIJ-KLMNO-PQRST-UV234"
	email    = "ann@example.com"
	oneSeat  = `"max_activations": 1`
	onPlan   = `"plan": "pro"`
	floating = oneSeat + `, "seat_lease": "PT1H"`
	day      = 24 * time.Hour
	year     = 365 * day
)

type namedStory struct {
	name string
	tell func(*story)
}

var stories = []namedStory{
	// The libraries' own tests borrow the first two steps of this one.
	{"a license is activated, checked and deactivated", func(s *story) {
		s.Product, s.Label = "Editor", "Front desk"
		s.plan(`"product": "editor", "duration": "P1Y", "entitlements": {"sync": true, "export": false, "projects": 0}, ` + oneSeat)
		s.activated(onPlan)
		granted := map[string]bool{"sync": true, "export": false, "projects": true, "constructor": false}
		s.check(want{Reason: "valid", Plan: "pro", Has: granted}, s.ask("certificate"))
		s.add(step{Do: "check_offline"}, want{Reason: "valid", Offline: true, Plan: "pro", Has: granted})
		s.deactivate(offline("no_license"), s.ask("deactivate"))
		s.check(want{Reason: "no_license", Has: map[string]bool{"sync": false}})
		s.deactivate(offline("no_license"))
	}},
	{"a deactivation that may not have arrived keeps the license", func(s *story) {
		s.activated(oneSeat)
		kept := want{Reason: "valid", Offline: true, Fails: true}
		s.deactivate(kept, s.request("deactivate").gets(s.outage))
		s.deactivate(kept, s.request("deactivate").reply(200, "<html>Log in to the Wi-Fi</html>"))
		s.vendor.Delete(s.license.Path()).Is(s.t, 204)
		s.deactivate(offline("no_license"), s.ask("deactivate"), s.ask("certificate"))
	}},
	{"a license without seats needs no fingerprint", func(s *story) {
		s.Fingerprint = ""
		s.sell(key, `"entitlements": {}`)
		s.activate(key, online("valid"), s.ask("certificate"), s.ask("activate"))
		s.deactivate(offline("no_license"), s.ask("deactivate"), s.ask("certificate"))
	}},
	{"a license with seats needs a fingerprint, and a free seat", func(s *story) {
		s.sell(key, oneSeat)
		s.ask("activate")
		s.Fingerprint = "laptop"
		s.activate(key, online("activation_limit"), s.ask("certificate"), s.ask("activate"))
		s.Fingerprint = ""
		s.activate(key, online("rejected"), s.ask("certificate"), s.ask("activate"))
		s.checkOffline("no_license")
	}},
	{"a key that is not good leaves the saved license", func(s *story) {
		s.activated(oneSeat)
		s.activate(" \r\n", online("not_found"))
		s.key = "ANOTHER-KEY"
		s.activate(s.key, online("not_found"), s.ask("certificate"))
		s.activate(s.key, online("unreachable"), s.request("certificate"))
		s.checkOffline("valid")
	}},
	{"a verdict drops the certificate until the license is good again", func(s *story) {
		s.activated(oneSeat)
		s.vendorDoes("suspend")
		s.check(online("suspended"), s.ask("certificate"))
		s.checkOffline("suspended")
		s.check(offline("suspended"), s.request("certificate"))
		s.vendorDoes("reinstate")
		s.check(online("valid"), s.ask("certificate"))
		s.checkOffline("valid")
		s.vendor.Patch(s.license.Path(), `{"expires_at": "2020-01-01T00:00:00Z"}`).Is(s.t, 200)
		s.activate(key, online("expired"), s.ask("certificate"))
		s.checkOffline("expired")
	}},
	{"a seat that the vendor freed is not taken again", func(s *story) {
		s.activated(oneSeat)
		s.ask("deactivate")
		s.check(online("not_activated"), s.ask("certificate"))
		s.checkOffline("not_activated")
	}},
	{"a newer server's verdict drops the certificate too", func(s *story) {
		s.activated(oneSeat)
		s.vendorDoes("suspend")
		e := s.ask("certificate")
		s.check(want{Reason: "embargoed", GenericMessage: true}, e.carrying(resign(s.t, e.jwt(), "verdict", "embargoed")))
		s.add(step{Do: "check_offline"}, want{Reason: "embargoed", Offline: true, GenericMessage: true})
	}},
	{"without a verdict the saved certificate holds", func(s *story) {
		s.activated(oneSeat)
		e := s.request("certificate")
		for _, trouble := range []exchange{
			e, e.gets(s.outage), e.gets(s.overLimit), e.gets(s.cluster.Client("").Post("/moved/api/certificate", "{}").Is(s.t, 404)),
			e.reply(200, "<html>Log in to the Wi-Fi</html>"), e.reply(200, `{"data": {"certificate": "ey`), e.reply(200, "null"),
			e.reply(200, `{"data": {"certificate": 7}}`), e.reply(200, `{"data": {"certificate": "a.b.c"}}`), e.reply(200, `"ok"`),
			e.reply(204, ""), e.reply(302, ""), e.reply(403, "<html>Blocked</html>"), e.reply(502, "Bad Gateway"),
			e.reply(422, `{"code": "license_invalid", "verdict": "suspended"}`),
		} {
			s.check(offline("valid"), trouble)
		}
		s.activate(key, offline("valid"), e)
		s.clock = 31 * day
		s.check(offline("certificate_expired"), e)
	}},
	{"a reply that is replayed, forged or another's is not saved", func(s *story) {
		s.sell(key, `"entitlements": {"export": false}`)
		good := s.ask("certificate")
		replay := s.request("certificate")
		replay.Request.Nonce = "an-earlier-nonce"
		forged := good.carrying(forge(s.t, good.jwt(), 1, "entitlements", map[string]bool{"export": true}))
		s.activate(key, online("certificate_invalid"), good.gets(s.send(replay).Is(s.t, 200)))
		s.activate(key, online("certificate_invalid"), good.carrying(s.certificate()))
		s.activate(key, online("certificate_invalid"), forged)
		s.Fingerprint = "laptop"
		s.activate(key, online("fingerprint_mismatch"), s.request("certificate").reply(200, good.Body))
		s.checkOffline("no_license")

		s.Fingerprint = "desk"
		s.activate(key, online("valid"), s.admission()...)
		s.check(want{Reason: "valid", Offline: true, Has: map[string]bool{"export": false}}, forged)
		s.checkOffline("valid")
	}},
	{"a standby certifies a seat while none can be taken", func(s *story) {
		s.sell(key, oneSeat)
		s.activate(key, online("unreachable"), s.ask("certificate"), s.request("activate").gets(s.outage))
		s.ask("activate")
		s.activate(key, online("valid"), s.ask("certificate"), s.request("activate").gets(s.outage))
	}},
	{"a floating seat is renewed, lost and taken again", func(s *story) {
		s.plan(floating)
		s.activated(onPlan)
		s.check(online("valid"), s.renew())
		s.check(offline("valid"), s.renewal().gets(s.outage))
		s.check(offline("valid"), s.renewal())

		s.ask("deactivate")
		other := s.cluster.Software(s.vendor, key).As("laptop")
		other.Activate().Is(s.t, 200)
		s.check(online("activation_limit"), s.renew(), s.ask("activate"))
		s.checkOffline("activation_limit")
		other.Deactivate().Is(s.t, 204)
		s.check(online("valid"), s.renew(), s.ask("activate"), s.ask("certificate"))
		s.vendorDoes("suspend")
		s.check(online("suspended"), s.renew())
		s.checkOffline("suspended")
	}},
	{"a floating seat lasts its lease offline, even by a fast clock", func(s *story) {
		s.plan(floating)
		s.clock = 5 * time.Hour
		s.activated(onPlan)
		s.at(5*time.Hour+50*time.Minute, "valid")
		s.at(6*time.Hour+10*time.Minute, "certificate_expired")
	}},
	{"a trial starts once", func(s *story) {
		s.trial(online("rejected"), s.ask("trials"))
		s.plan(`"product": "editor", "duration": "P14D", "trial": true`)
		s.trial(online("unreachable"), s.request("trials").reply(200, `{"data": {}}`))
		started := s.send(s.request("trials"))
		s.key = apptest.Data[struct{ Key string }](s.t, started).Key
		s.trial(want{Reason: "valid", Plan: "pro"}, s.request("trials").gets(started), s.ask("certificate"))
		s.at(13*day, "valid")
		s.at(15*day, "certificate_expired")
		s.vendor.Delete("/api/licenses/"+s.key).Is(s.t, 204)
		s.trial(online("trial_used"), s.ask("trials"))
	}},
	{"a clock may go back a day, and no further", func(s *story) {
		s.activated(oneSeat)
		s.at(-23*time.Hour, "valid")
		s.at(-25*time.Hour, "clock_turned_back")
		s.at(20*day, "valid")
		s.at(18*day, "clock_turned_back")
		s.at(20*day-23*time.Hour, "valid")
		s.at(30*day+time.Hour, "certificate_expired")
		s.at(30*day-time.Hour, "certificate_expired")
	}},
	{"going online repairs what a fast clock left", func(s *story) {
		s.activated(oneSeat)
		s.at(year, "certificate_expired")
		s.at(0, "clock_turned_back")
		s.check(online("valid"), s.ask("certificate"))
		s.checkOffline("valid")
	}},
	{"a clock may be years wrong, and then be set right", func(s *story) {
		s.sell(key, oneSeat)
		for _, wrong := range []time.Duration{5 * year, -5 * year} {
			s.clock = wrong
			s.activate(key, online("valid"), s.admission()...)
			s.at(wrong+10*day, "valid")
			s.at(11*day, "valid")
			s.at(wrong+31*day, "certificate_expired")
		}
	}},
	{"installing a certificate again does not excuse the clock", func(s *story) {
		s.sell(key, `"entitlements": {}`)
		old := s.certificate()
		s.clock = -2 * day
		s.install(key, old, "clock_turned_back")
		s.clock = 0
		s.install(key, old, "valid")
		s.at(year, "certificate_expired")
		s.clock = 0
		s.install(key, old, "clock_turned_back")
		time.Sleep(time.Second) // iat counts in seconds
		s.install(key, s.certificate(), "valid")
		s.checkOffline("valid")
	}},
	{"a certificate survives mail and editors, and no forgery", func(s *story) {
		s.sell(key, `"entitlements": {}`)
		jwt, lines := s.certificate(), regexp.MustCompile(`.{1,72}`)
		for _, text := range []string{
			"\ufeff" + jwt + "\r\n", lines.ReplaceAllString(jwt, "$0\r\n"), lines.ReplaceAllString(jwt, "> $0\n"),
			"\ufffd\ufffd" + strings.Join(strings.Split(jwt, ""), "\x00"), // UTF-16, when read as UTF-8
		} {
			s.install(key, text, "valid")
		}
		unsigned := forge(s.t, jwt, 0, "alg", "none")
		for _, text := range []string{
			"\n", "not a certificate", jwt[:len(jwt)-10], forge(s.t, jwt, 1, "fingerprint", nil),
			forge(s.t, jwt, 0, "alg", "HS256"), unsigned[:strings.LastIndex(unsigned, ".")+1],
		} {
			s.install(key, text, "certificate_invalid")
		}
		s.checkOffline("valid")
	}},
	{"a generated key is read as people type it", func(s *story) {
		s.sell(key, `"entitlements": {}`)
		jwt := s.certificate()
		for _, k := range []struct{ typed, sent string }{
			{" ABCDE-FGHIJ-\r\nKLMNO-PQRST-\u00a0UV234\t", key},
			{"\ufeffABCDE\u2011FGHIJ\u2013KLMNO\u2212PQRST\u2014UV234", key},
			{"AB\u00adCDE-FG\u200bHIJ-KL\u2060MNO-PQRST-UV2\ufe0f34", key},
			{"\uff21\uff22\uff43DE\uff0dFGHIJ-KLMNO-PQRST-UV\uff12\uff134", "ABcDE-FGHIJ-KLMNO-PQRST-UV234"},
			{"a8cde fgh1j klmn0 pqrst uv234", "a8cdefgh1jklmn0pqrstuv234"},
		} {
			s.key = k.sent
			s.activate(k.typed, online("valid"), s.admission()...)
			s.install(k.typed, jwt, "valid")
		}
		s.install("ABCDE-FGHIJ-KLMNO-PQRST-UV235", jwt, "key_mismatch")
		s.install("ABCDE-FGHIJ-KLMNO-PQR\u017fT-UV234", jwt, "key_mismatch") // a long s, whose capital is S
	}},
	{"a certificate names an imported key as it was sent", func(s *story) {
		s.sell("abcde-fghij-klmno-pqrst-uv234", `"entitlements": {}`)
		jwt := s.certificate()
		s.install(s.key+"\n", jwt, "valid")
		s.install(key, jwt, "valid")
		s.key = key
		s.activate(key, online("valid"), s.admission()...)
		s.checkOffline("valid")
	}},
	{"an imported key is installed in either case, and with spaces for dashes", func(s *story) {
		s.sell("PXS-7F3A-91BC", `"entitlements": {}`)
		jwt := s.certificate()
		for _, typed := range []string{"pxs-7f3a-91bc", "PXS 7F3A 91BC", " Pxs - 7f3a\u00a091bc\r\n", "pxs-7f\n3a-91bc"} {
			s.install(typed, jwt, "valid")
			s.checkOffline("valid")
		}
		s.install("PXS-7F3A-9IBC", jwt, "key_mismatch") // Only a generated key has lookalikes.
		s.install("PXS 7F3A 91BD", jwt, "key_mismatch")
		s.check(online("valid"), s.ask("certificate"))
	}},
	{"another spelling of the saved key keeps its certificate", func(s *story) {
		s.sell("PXS-7F3A-91BC", `"entitlements": {}`)
		old := s.certificate()
		time.Sleep(time.Second) // iat counts in seconds
		s.key = "pxs7f3a91bc"
		s.activate(s.key, online("valid"), s.admission()...)
		s.key = "PXS-7F3A-91BC"
		s.add(step{Do: "install", Key: s.key, Certificate: old}, want{Reason: "valid", Offline: true, Cause: true})
		s.activate(s.key, offline("valid"), s.request("certificate"))
		s.activate(s.key, online("valid"), s.fromStandby(s.ask("certificate")), s.request("activate").gets(s.outage))
		s.at(10*day, "valid")
	}},
	{"only a UUID has several spellings", func(s *story) {
		s.Fingerprint = "{4C4C4544-0042-3510-8052-B4C04F4E4D32}"
		s.activated(oneSeat)
		s.Fingerprint = "4c4c4544-0042-3510-8052-b4c04f4e4d32\n"
		s.checkOffline("valid")
		s.check(online("valid"), s.ask("certificate"))
		for _, s.Fingerprint = range []string{"4c4c4544-0042-3510-8052-b4c04f4e4d33", "{4c4c4544-0042-3510-8052-b4c04f4e4d32", ""} {
			s.checkOffline("fingerprint_mismatch")
		}
		s.Fingerprint = "Desk"
		s.amend(`"max_activations": 2`)
		s.activate(key, online("valid"), s.admission()...)
		s.Fingerprint = "desk"
		s.checkOffline("fingerprint_mismatch")
	}},
	{"a domain covers its subdomains", func(s *story) {
		s.Domain = "https://Shop.Example.com:8443/cart?a=b"
		s.activated(`"domains": ["example.com", "bücher.example", "2001:db8::1"]`)
		for _, s.Domain = range []string{"example.com.", "a.b.example.com:80", "https://BÜCHER.example/", "http://[2001:db8::1]:80/", "2001:db8::1"} {
			s.checkOffline("valid")
		}
		for _, s.Domain = range []string{"notexample.com", "example.com.example.org", "example.org/example.com", ""} {
			s.checkOffline("domain_mismatch")
		}
	}},
	{"a site's seat covers no other host", func(s *story) {
		s.Fingerprint, s.Domain = "", "https://www.example.com/"
		s.plan(`"seat_by": "domain", ` + oneSeat)
		s.activated(onPlan)
		s.Fingerprint, s.Domain = "any", "example.com"
		s.checkOffline("valid")
		s.Domain = "shop.example.com"
		s.checkOffline("domain_mismatch")
	}},
	{"a certificate is for one vendor, one product and its updates", func(s *story) {
		s.Product, s.ReleasedAt = "editor", "2030-01-01T00:00:00Z"
		s.plan(`"product": "editor"`)
		s.activated(onPlan + `, "updates_until": "2030-01-01T00:00:00Z"`)
		s.Product = "viewer"
		s.checkOffline("product_mismatch")
		s.Product = anyProduct
		s.Consumer = s.cluster.Admin.ID
		s.checkOffline("product_mismatch")
		s.Consumer, s.ReleasedAt = s.vendor.ID, "2030-01-01T00:00:01Z"
		s.checkOffline("version_not_covered")
		s.check(online("version_not_covered"), s.ask("certificate"))
	}},
	{"an older certificate does not replace a renewed one", func(s *story) {
		s.sell(key, `"expires_at": "`+time.Now().Add(10*day).UTC().Format(time.RFC3339)+`"`)
		old := s.certificate()
		s.install(key, old, "valid")
		time.Sleep(time.Second) // iat counts in seconds
		s.amend(`"expires_at": null`)
		s.install(key, s.certificate(), "valid")
		s.add(step{Do: "install", Key: key, Certificate: old}, want{Reason: "valid", Offline: true, Cause: true})
		s.at(20*day, "valid")
	}},
	{"the status shows grace and meters", func(s *story) {
		s.plan(`"grace": "P14D", "meters": {"calls": {"limit": 100, "resets": "month"}, "exports": {"limit": 5}}`)
		now := time.Now().UTC().Truncate(time.Second)
		s.sell(key, onPlan+`, "expires_at": "`+now.Add(day).Format(time.RFC3339)+`"`)
		s.vendor.Post(s.license.Path()+"/usage", `{"meter": "calls", "amount": 7}`).Is(s.t, 200)
		nextMonth := time.Date(now.Year(), now.Month()+1, 1, 0, 0, 0, 0, time.UTC)
		meters := map[string]meter{"calls": {Used: 7, Limit: 100, ResetsAt: &nextMonth}, "exports": {Limit: 5}}
		s.activate(key, want{Reason: "valid", GraceUntil: now.Add(15 * day), Meters: meters}, s.admission()...)
		s.add(step{Do: "check_offline"}, want{Reason: "valid", Offline: true, GraceUntil: now.Add(15 * day), Meters: meters})
		s.clock = 2 * day
		s.add(step{Do: "check_offline"}, want{Reason: "valid", Offline: true, InGrace: true, GraceUntil: now.Add(15 * day), Meters: meters})
		s.clock = 0
		s.amend(`"expires_at": "` + now.Add(-day).Format(time.RFC3339) + `"`)
		s.check(want{Reason: "valid", InGrace: true, GraceUntil: now.Add(13 * day), Meters: meters}, s.ask("certificate"))
	}},
	{"built-in keys outlast any number of rotations, until they are withdrawn", func(s *story) {
		published := s.builtIn.Keys[:2]
		// The server refuses a request that names all of so many keys.
		for i := range maxKnownKeys {
			s.builtIn.Keys = append(s.builtIn.Keys, publicTestKey(fmt.Sprint("older-", i)))
		}
		s.activated(oneSeat)
		for range 3 {
			s.cluster.Admin.Post(s.vendor.Path()+"/signing-keys/rotate?force=true", "").Is(s.t, 200)
			s.check(online("valid"), s.ask("certificate"))
		}
		for _, public := range published {
			s.cluster.Admin.Delete(s.vendor.Path()+"/signing-keys/"+public["kid"]+"?force=true").Is(s.t, 204)
		}
		s.check(offline("valid"), s.ask("certificate"))
		s.install(key, s.certificate(), "unknown_signer")
		s.deactivate(offline("no_license"), s.ask("deactivate"))
		s.activate(key, online("unknown_signer"), s.ask("certificate"))
	}},
}
