package statamic_test

import (
	"net/http/httptrace"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/fault"
	"keyward/internal/provider/policy"
	"keyward/internal/provider/statamicsim"
)

var budgets = []policy.Budget{
	{Connect: time.Hour, Attempt: time.Second, Attempts: 1},
	{Connect: time.Hour, Attempt: 5 * time.Second, Attempts: 3, MaxWait: 2 * time.Second},
	{Connect: time.Hour, Attempt: time.Second, Attempts: 5, MaxWait: 10 * time.Millisecond},
}

// The provider hangs while it is being connected to, since a fake clock stands
// still for a goroutine that waits on a socket.
func TestACallToAHungProviderMakesAllItsAttemptsInFullWithinItsBudget(t *testing.T) {
	t.Parallel()
	base := serve(t, statamicsim.New())
	for _, budget := range budgets {
		for _, method := range methods {
			synctest.Test(t, func(t *testing.T) {
				var attempts []time.Time
				ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{
					GetConn:      func(string) { attempts = append(attempts, time.Now()) },
					ConnectStart: func(string, string) { <-t.Context().Done() },
				})

				assertFault(t, call(ctx, connect(t, base, budget), method), fault.ProviderUnavailable)
				require.Len(t, attempts, budget.Attempts, method)
				assert.Equal(t, budget.Attempt, time.Since(attempts[len(attempts)-1]), "the last attempt of a %s", method)
				assert.LessOrEqual(t, time.Since(attempts[0]), budget.Call(), method)
			})
		}
	}
}

func TestEachLayerOfTheBudgetOutlastsTheOneInsideIt(t *testing.T) {
	t.Parallel()
	for _, b := range budgets {
		assert.IsIncreasing(t, []time.Duration{b.Call(), b.Create(), b.Request(), b.Drain(), b.Lock(), b.Advice()}, "%+v", b)
		assert.GreaterOrEqual(t, b.Create()-2*b.Call(), b.Call(), "what two lists leave for the write")
	}
}
