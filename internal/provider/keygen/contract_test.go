package keygen_test

import (
	"net/http"
	"testing"

	"keyward/internal/license"
	"keyward/internal/provider/keygen"
	"keyward/internal/provider/keygensim"
	"keyward/internal/provider/providertest"
	"keyward/internal/provider/simulator"
	"keyward/internal/testkit/remotetest"
)

func TestContract(t *testing.T) {
	t.Parallel()
	v := newVendor(t)
	connector, guard := keygen.At(v.base), newGuard(t)
	accountOf := func(consumerID string) *keygensim.Account { return v.sim.Account(consumerID, token) }
	open := remotetest.Opener(t, roomy, func(consumerID string) license.Driver {
		accountOf(consumerID).AddPolicy(v.yearly)
		return connector.Connect(guard, consumerID, license.Access{Token: token, Account: consumerID})
	})
	providertest.Run(t, open)

	// These run before the parallel tests of the suite, so no other create meets their faults.
	for name, loss := range map[string]simulator.Fault{
		"a reset": {AfterCommit: true, Reset: true},
		"a 500":   {AfterCommit: true, Status: http.StatusInternalServerError},
		"a race":  {AfterCommit: true, Status: http.StatusConflict},
	} {
		t.Run("a create whose reply is lost to "+name+" happens once", func(t *testing.T) {
			p, req := open(t)
			providertest.RunLostReply(t, providertest.Outside{
				Provider: p, Request: req,
				LoseReply: func() { v.sim.Script(http.MethodPost, loss) },
				Bought:    func() int { return len(accountOf(req.ConsumerID).Licenses()) },
			})
		})
	}
}
