package operation

import (
	"context"
	"errors"
	"time"

	"keyward/internal/fault"
	"keyward/internal/license"
)

// A replica's workers, and the most that one account may occupy.
const workers, workersPerAccount = 16, 4

var (
	errTooOld = fault.New(fault.ProviderUnavailable, "the write could not be made within 24 hours")
	errLeft   = fault.New(fault.ProviderAuthFailed, "the consumer was given another provider before the write was sent")
)

// schedule decides whose turn it is. It belongs to Work's goroutine.
type schedule struct {
	// last is the account that was served last; turns go in the order of ids.
	last    string
	total   int
	running map[string]int
	// resting accounts met an outage, and wait for the next tick.
	resting map[string]bool
}

// workerResult is what a worker reports when it ends.
type workerResult struct {
	account string
	setBack bool
}

func (s *schedule) skipped() []string {
	skip := []string{}
	for account := range s.resting {
		skip = append(skip, account)
	}
	for account, n := range s.running {
		if n >= workersPerAccount {
			skip = append(skip, account)
		}
	}
	return skip
}

func (s *schedule) end(result workerResult) {
	s.total--
	if s.running[result.account]--; s.running[result.account] == 0 {
		delete(s.running, result.account)
	}
	if result.setBack {
		s.resting[result.account] = true
	} else {
		delete(s.resting, result.account)
	}
}

// Work runs queued writes, taking accounts in turn, until ctx ends. Then it
// waits for those that have been sent.
func (j *Journal) Work(ctx context.Context) {
	s := &schedule{running: map[string]int{}, resting: map[string]bool{}}
	ended := make(chan workerResult)
	tick := time.NewTicker(j.settings.ReconcileEvery)
	defer tick.Stop()
	for ctx.Err() == nil {
		for s.total < workers && ctx.Err() == nil {
			op, ok := j.next(ctx, s)
			if !ok {
				break
			}
			go func() { ended <- workerResult{account: op.account, setBack: j.work(ctx, op)} }()
		}
		select {
		case result := <-ended:
			s.end(result)
		case <-tick.C:
			clear(s.resting)
		case <-j.queued:
		case <-ctx.Done():
		}
	}
	for s.total > 0 {
		s.end(<-ended)
	}
}

// next takes the next turn. If Postgres is down, Reconcile reports it.
func (j *Journal) next(ctx context.Context, s *schedule) (Operation, bool) {
	ctx = context.WithoutCancel(ctx) // or a shutdown could leave a lease that nobody holds
	op, err := j.take(ctx, s.last, s.skipped())
	if errors.Is(err, errNotFound) && s.last != "" {
		op, err = j.take(ctx, "", s.skipped())
	}
	if s.last = op.account; err != nil {
		return op, false
	}
	s.total++
	s.running[op.account]++
	return op, true
}

// work runs one write under its consumer's current credential, and reports
// whether it has to be tried again.
func (j *Journal) work(ctx context.Context, op Operation) bool {
	account, err := j.accounts(ctx, op.ConsumerID)
	switch {
	case err != nil:
		// Perhaps only this replica's trouble, such as a missing encryption key.
		err = fault.New(fault.ServiceUnavailable, "the consumer's provider token could not be read")
	case account.Driver == nil:
		err = errLeft
	default:
		err = j.stake(ctx, &op, account.ID)
	}
	if err == nil && op.Kind != Create && op.before.Key == "" {
		var found license.License
		if found, err = account.Find(ctx, op.LicenseID); err == nil {
			op.before = &found
		}
	}
	if time.Since(op.CreatedAt) >= patience {
		err = errTooOld
	}
	if err == nil {
		err = j.execute(ctx, &op, account)
	} else {
		err = j.conclude(ctx, &op, setback(op, err))
	}
	if (op.State == Checking || op.State == Sent) && !errors.Is(err, errOvertaken) {
		j.log.Error("an operation's state was not stored", "operation_id", op.ID, "error", err)
	}
	return op.State == Queued
}
