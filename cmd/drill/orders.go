package main

import (
	"context"
	"fmt"
	"sync"
	"time"

	"keyward/internal/testkit/rig"
)

const (
	accounts = 8
	// maxClients bounds the orders that are being worked on at once.
	maxClients = 200
)

// order is one license that a client wants, for a domain that no other order has.
type order struct {
	rig.Order
	account int
	// replica is incremented for each request, so that a retry goes to a different replica.
	replica int
	// hangUpAfter, unless zero, is how soon the client abandons its first try.
	hangUpAfter time.Duration
}

// accounts returns the number of provider accounts. It grows with the number of creates, so that each
// account's list stays short enough to be read within attemptTimeout.
func (d drill) accounts() int { return max(accounts, d.creates/250) }

// orders are the same for a seed: half have a key, about a fifth are
// asynchronous, and about a tenth come from a client that hangs up.
func (d drill) orders() []order {
	orders := make([]order, d.creates)
	random := d.random(orderStream)
	for i := range orders {
		o := &orders[i]
		o.Domain = fmt.Sprintf("site-%d.example.com", i)
		o.Async = random.IntN(5) == 0
		o.account = random.IntN(d.accounts())
		o.replica = random.IntN(replicas)
		if i%2 == 0 {
			o.Key = fmt.Sprintf("order-%d", i)
		}
		if random.IntN(10) == 0 {
			o.hangUpAfter = between(random, time.Millisecond, 80*time.Millisecond)
		}
	}
	return orders
}

// startClients starts a client for each order, one in each interval. It returns when
// the last has started, with a function that waits for them all to end.
func startClients(ctx context.Context, orders []order, interval time.Duration, client func(order)) (wait func()) {
	var clients sync.WaitGroup
	semaphore := make(chan struct{}, maxClients)
	start := time.Now()
	for i, o := range orders {
		if !sleep(ctx, time.Until(start.Add(time.Duration(i)*interval))) {
			break
		}
		semaphore <- struct{}{}
		clients.Go(func() {
			client(o)
			<-semaphore
		})
	}
	return clients.Wait
}
