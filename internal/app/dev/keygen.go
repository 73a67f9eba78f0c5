package dev

import (
	"path/filepath"
	"time"

	"keyward/internal/consumer"
	"keyward/internal/field"
	"keyward/internal/provider/keygen"
	"keyward/internal/provider/keygensim"
)

// These two are made up, and name the simulator's only account.
const (
	keygenAccount    = "keyward-dev"
	keygenCredential = "prod-keyward-dev"
)

var keygenConsumer = consumer.Input{
	Name:     field.Some("keygen"),
	Provider: field.Some(consumer.ProviderInput{Name: keygen.Name, Token: keygenCredential, Account: keygenAccount}),
}

// startKeygen serves the Keygen simulator, and points the configuration at it.
func (s *Stack) startKeygen() error {
	sim, err := keygensim.Open(filepath.Join(s.dir, "keygen.json"))
	if err != nil {
		return err
	}
	account := sim.Account(keygenAccount, keygenCredential)
	if len(account.Policies()) == 0 {
		seedKeygen(account)
	}
	simulatorURL, err := s.serve(s.keygenOutage.control(sim.Server, "/v1", func() string { return meddleAtKeygen(account) }))
	s.stops = append(s.stops, func() error { sim.Close(); return nil })
	if err != nil {
		return err
	}
	s.env.keygenURL = simulatorURL
	return s.Config.KeygenURL.UnmarshalBinary([]byte(simulatorURL + "/v1"))
}

// seedKeygen makes the account of a vendor who has sold a little: two policies, and a license on each.
func seedKeygen(account *keygensim.Account) {
	const day = 24 * time.Hour
	trial := account.AddPolicy(keygensim.Policy{Name: "Trial", Duration: 14 * day, ExpirationBasis: "FROM_FIRST_ACTIVATION"})
	yearly := account.AddPolicy(keygensim.Policy{Name: "Yearly", Duration: 365 * day, Floating: true, Limits: keygensim.Limits{MaxMachines: 3}})
	licenses := account.Add(
		keygensim.License{Name: "A customer", Policy: yearly.ID, Expiry: time.Now().Add(200 * day).Truncate(time.Second)},
		keygensim.License{Name: "A trial that has not started", Policy: trial.ID},
	)
	account.AddMachines(keygensim.Machine{License: licenses[0].ID, Fingerprint: "laptop-1", Name: "A laptop"})
}

// meddleAtKeygen changes a license as a person in Keygen's dashboard might, and returns a description of the
// change.
func meddleAtKeygen(account *keygensim.Account) string {
	licenses := account.Licenses()
	if len(licenses) == 0 {
		account.Add(keygensim.License{Name: "Made by hand", Policy: account.Policies()[0].ID})
		return "A license was added behind Keyward's back."
	}
	oldest := licenses[0]
	oldest.Name = "Renamed by hand at " + time.Now().Format(time.TimeOnly)
	account.Add(oldest)
	return "A license was renamed behind Keyward's back."
}
