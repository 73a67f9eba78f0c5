package main

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"keyward/internal/testkit/rig"
)

// sender makes one request for the numbered client.
type sender func(ctx context.Context, client int) (rig.Answer, error)

// clientGroup is a number of clients that each send one request in every period, spread evenly over
// the period. A client that is still waiting for an answer skips its next request, so that the clients
// do not all send at once after a stall.
type clientGroup struct {
	clients int
	period  time.Duration
	send    sender
}

// run returns when stop is closed and every request has ended.
func (c clientGroup) run(ctx context.Context, stop <-chan struct{}) *results {
	t := &results{}
	began := time.Now()
	var clients sync.WaitGroup
	for client := range c.clients {
		clients.Go(func() {
			nextSend := began.Add(c.period * time.Duration(client) / time.Duration(c.clients))
			for {
				select {
				case <-stop:
					return
				case <-time.After(time.Until(nextSend)):
				}
				start := time.Now()
				// The timeout is far past the request deadline, so that a late answer is recorded as late and not as
				// missing.
				waiting, cancel := context.WithTimeout(ctx, 3*budget.Request())
				answer, err := c.send(waiting, client)
				cancel()
				t.add(answer, err, time.Since(start))
				nextSend = nextSend.Add(time.Since(nextSend).Truncate(c.period) + c.period)
			}
		})
	}
	clients.Wait()
	return t
}

// results records the requests of a clientGroup. Read it only after the group has stopped.
type results struct {
	mu      sync.Mutex
	samples []sample
	// firstFailure describes the first request that failed, to help with debugging.
	firstFailure string
}

type sample struct {
	status int // 0 if no answer came
	took   time.Duration
}

func (s sample) unanswered() bool { return s.status == 0 }
func (s sample) failed() bool     { return s.unanswered() || s.status >= http.StatusMultipleChoices }

func (t *results) add(answer rig.Answer, err error, took time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	s := sample{status: answer.Status, took: took}
	t.samples = append(t.samples, s)
	if !s.failed() || t.firstFailure != "" {
		return
	}
	if err != nil {
		t.firstFailure = err.Error()
	} else {
		t.firstFailure = fmt.Sprintf("%d %s", answer.Status, answer.Problem().Detail)
	}
}

func (t *results) where(keep func(sample) bool) *results {
	return &results{samples: slices.DeleteFunc(slices.Clone(t.samples), func(s sample) bool { return !keep(s) })}
}

func (t *results) count() int    { return len(t.samples) }
func (t *results) failures() int { return t.where(sample.failed).count() }

// percentile returns a latency by the nearest-rank method, or zero if there were no requests.
func (t *results) percentile(p int) time.Duration {
	if t.count() == 0 {
		return 0
	}
	times := make([]time.Duration, t.count())
	for i, s := range t.samples {
		times[i] = s.took
	}
	slices.Sort(times)
	return times[(len(times)*p+99)/100-1]
}

func (t *results) median() time.Duration { return t.percentile(50) }
