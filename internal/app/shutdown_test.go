package app_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"keyward/internal/testkit/apptest"
)

func TestShutdownFinishesARequestInFlight(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop := c.Statamic()
	arrived, release := c.Hold("POST")
	inFlight := shop.Go("POST", licenses, `{"name": "Shop", "domain": "shop.example.com"}`)
	apptest.Await(t, arrived)

	stopped := make(chan struct{})
	go func() {
		c.Replica.Stop()
		close(stopped)
	}()
	apptest.Eventually(t, "the replica drains", func() bool { return c.Client("").Get("/readyz").Status != 200 })
	select {
	case <-stopped:
		t.Fatal("the replica stopped before it had answered")
	default:
	}

	release()
	answer := apptest.Await(t, inFlight).Is(t, 201)
	apptest.Await(t, stopped)
	assert.Equal(t, 1, c.Count(t, "requests WHERE id = $1", answer.RequestID()))
}

func TestShutdownWritesOutTheRequestLog(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	for range 20 {
		c.Admin.Get("/api/me").Is(t, 200)
	}
	c.Replica.Stop()
	assert.Equal(t, 20, c.Count(t, "requests"))
}
