package conformance

var seatStories = []namedStory{
	{"a build that is too new takes no seat", func(s *story) {
		s.ReleasedAt = "2031-01-01T00:00:00Z"
		s.sell(key, oneSeat+`, "updates_until": "2030-01-01T00:00:00Z"`)
		s.activate(key, online("version_not_covered"), s.ask("certificate"))
		s.hasSeats(s.license, 0)
		s.checkOffline("no_license")
	}},
	{"a second key frees the first key's seat once it has worked", func(s *story) {
		s.activated(oneSeat)
		first := s.license
		freeFirst := s.request("deactivate")
		s.sell("SECOND-KEY", oneSeat)
		s.activate(s.key, online("unreachable"), s.ask("certificate"), s.request("activate"))
		s.checkOffline("valid")
		s.activate(s.key, online("valid"), append(s.admission(), freeFirst.gets(s.send(freeFirst)))...)
		s.hasSeats(first, 0)

		// Another spelling of the saved key has the same seat, which must stay.
		s.key = "secondkey"
		s.activate("second key", online("valid"), s.admission()...)
		s.check(online("valid"), s.ask("certificate"))

		freeSecond := s.request("deactivate")
		s.key = key
		s.activate(key, want{Reason: "valid", Cause: true}, append(s.admission(), freeSecond)...)
		s.check(online("valid"), s.ask("certificate"))
	}},
	{"a key that only looks like the saved key frees its seat", func(s *story) {
		s.sell("PXS-1000", oneSeat)
		s.activate(s.key, online("valid"), s.admission()...)
		first := s.license
		freeFirst := s.request("deactivate")
		s.sell("PXS-IOOO", oneSeat)
		s.activate(s.key, online("valid"), append(s.admission(), freeFirst.gets(s.send(freeFirst)))...)
		s.hasSeats(first, 0)
	}},
	{"a floating seat is released, and the key is kept", func(s *story) {
		s.release(offline("no_license"))
		s.plan(floating)
		s.activated(onPlan)
		s.release(want{Reason: "valid", Offline: true, Fails: true}, s.request("deactivate").gets(s.outage))
		s.release(offline("not_activated"), s.ask("deactivate"))
		s.hasSeats(s.license, 0)
		s.check(online("valid"), s.renew(), s.ask("activate"), s.ask("certificate"))
		s.checkOffline("valid")
	}},
	{"a fixed seat is not released", func(s *story) {
		s.activated(oneSeat)
		s.release(offline("valid"))
	}},
}
