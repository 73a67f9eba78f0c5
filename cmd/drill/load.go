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

// crowd is clients who each send once in every period, spread evenly over it.
// One who is still waiting for an answer skips the turn, so that a stall does
// not leave them all in step.
type crowd struct {
	clients int
	period  time.Duration
	send    sender
}

// run returns when stop is closed and every request has ended.
func (c crowd) run(ctx context.Context, stop <-chan struct{}) *tally {
	t, began := &tally{}, time.Now()
	var clients sync.WaitGroup
	for client := range c.clients {
		clients.Go(func() {
			turn := began.Add(c.period * time.Duration(client) / time.Duration(c.clients))
			for {
				select {
				case <-stop:
					return
				case <-time.After(time.Until(turn)):
				}
				start := time.Now()
				// Far past the deadline, so that a late answer is seen as one.
				waiting, cancel := context.WithTimeout(ctx, 3*budget.Request())
				answer, err := c.send(waiting, client)
				cancel()
				t.add(answer, err, time.Since(start))
				turn = turn.Add(time.Since(turn).Truncate(c.period) + c.period)
			}
		})
	}
	clients.Wait()
	return t
}

// tally is what a crowd saw. It is read once the crowd has gone.
type tally struct {
	mu      sync.Mutex
	samples []sample
	// firstFailure is for whoever has to find out why.
	firstFailure string
}

type sample struct {
	status int // 0 if no answer came
	took   time.Duration
}

func (s sample) unanswered() bool { return s.status == 0 }
func (s sample) failed() bool     { return s.unanswered() || s.status >= http.StatusMultipleChoices }

func (t *tally) add(answer rig.Answer, err error, took time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	s := sample{answer.Status, took}
	t.samples = append(t.samples, s)
	switch {
	case !s.failed() || t.firstFailure != "":
	case err != nil:
		t.firstFailure = err.Error()
	default:
		t.firstFailure = fmt.Sprintf("%d %s", answer.Status, answer.Problem().Detail)
	}
}

func (t *tally) where(keep func(sample) bool) *tally {
	return &tally{samples: slices.DeleteFunc(slices.Clone(t.samples), func(s sample) bool { return !keep(s) })}
}

func (t *tally) count() int    { return len(t.samples) }
func (t *tally) failures() int { return t.where(sample.failed).count() }

// percentile is by nearest rank, and zero if there were no requests.
func (t *tally) percentile(p int) time.Duration {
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

func (t *tally) median() time.Duration { return t.percentile(50) }
