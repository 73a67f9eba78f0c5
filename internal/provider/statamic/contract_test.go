package statamic_test

import (
	"net/http"
	"sync"
	"testing"

	"keyward/internal/license"
	"keyward/internal/provider/providertest"
	"keyward/internal/provider/statamic"
	"keyward/internal/provider/statamicsim"
	"keyward/internal/testkit/remotetest"
)

func TestContract(t *testing.T) {
	t.Parallel()
	sim := statamicsim.New()
	sim.SetPageSize(3)
	connector, guard := statamic.At(serve(t, sim)), newGuard(t, patient)
	open := remotetest.Opener(t, patient, func(consumerID string) license.Driver {
		return connector.Connect(guard, consumerID, license.Access{Token: tokenOf(consumerID)})
	})
	providertest.Run(t, open)

	var losses sync.Map // the fault of each token's next POST
	sim.SetFaults(func(r statamicsim.Request) statamicsim.Fault {
		if r.Method == http.MethodPost {
			if loss, ok := losses.LoadAndDelete(r.Token); ok {
				return loss.(statamicsim.Fault)
			}
		}
		return statamicsim.Fault{}
	})
	for name, loss := range map[string]statamicsim.Fault{
		"a reset": {AfterCommit: true, Reset: true},
		"a 503":   {AfterCommit: true, Status: http.StatusServiceUnavailable},
	} {
		t.Run("a create whose reply is lost to "+name+" buys once", func(t *testing.T) {
			t.Parallel()
			p, req := open(t)
			providertest.RunLostReply(t, providertest.Outside{
				Provider: p, Request: req,
				LoseReply: func() { losses.Store(tokenOf(req.ConsumerID), loss) },
				Bought:    func() int { return len(sim.Sites(tokenOf(req.ConsumerID))) },
			})
		})
	}
}

func tokenOf(consumerID string) string { return "token of " + consumerID }
