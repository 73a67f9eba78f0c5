package providertest

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/fault"
	"keyward/internal/idempotency"
	"keyward/internal/license"
)

// Outside is a new, empty account at a provider that bills for each license.
type Outside struct {
	Provider license.Provider
	Request  idempotency.Request
	// LoseReply makes the provider carry out the next create, and fail to say so.
	LoseReply func()
	// Bought counts the account's licenses in the provider's own books.
	Bought func() int
}

// RunLostReply checks that a create whose reply is lost buys one license. An
// outside provider must pass it for each way in which it can lose a reply.
func RunLostReply(t *testing.T, o Outside) {
	t.Helper()
	a := account{t: t, provider: o.Provider, req: o.Request}
	o.LoseReply()
	made := a.create("a.example")
	require.Equal(t, 1, o.Bought(), "licenses bought by one create")
	assert.Equal(t, []license.License{made}, a.all().Items)

	if !a.hasDomains() {
		return // Only an idempotency key tells such a provider's retry from a new order.
	}
	_, err := o.Provider.Create(t.Context(), o.Request, a.order(made.Domains...), false)
	assert.True(t, fault.Is(err, fault.DomainTaken), err)
	assert.Equal(t, 1, o.Bought(), "licenses bought after the client's retry")
}
