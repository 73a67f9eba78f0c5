package operation

import (
	"context"
	"errors"
	"time"

	"keyward/internal/fault"
)

// A replica's workers, and the most that one account may occupy.
const workers, workersPerAccount = 16, 4

var errTooOld = fault.New(fault.ProviderUnavailable, "the create could not be made within 24 hours")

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

func (r *schedule) skipped() []string {
	skip := []string{}
	for account := range r.resting {
		skip = append(skip, account)
	}
	for account, n := range r.running {
		if n >= workersPerAccount {
			skip = append(skip, account)
		}
	}
	return skip
}

func (r *schedule) end(s workerResult) {
	r.total--
	if r.running[s.account]--; r.running[s.account] == 0 {
		delete(r.running, s.account)
	}
	if s.setBack {
		r.resting[s.account] = true
	} else {
		delete(r.resting, s.account)
	}
}

// Work runs queued creates, taking accounts in turn, until ctx ends. Then it
// waits for those that have been sent.
func (j *Journal) Work(ctx context.Context) {
	r := &schedule{running: map[string]int{}, resting: map[string]bool{}}
	ended := make(chan workerResult)
	tick := time.NewTicker(j.settings.ReconcileEvery)
	defer tick.Stop()
	for ctx.Err() == nil {
		for r.total < workers && ctx.Err() == nil {
			op, ok := j.next(ctx, r)
			if !ok {
				break
			}
			go func() { ended <- workerResult{account: op.account, setBack: j.work(ctx, op)} }()
		}
		select {
		case s := <-ended:
			r.end(s)
		case <-tick.C:
			clear(r.resting)
		case <-j.queued:
		case <-ctx.Done():
		}
	}
	for r.total > 0 {
		r.end(<-ended)
	}
}

// next takes the next turn. If Postgres is down, Reconcile reports it.
func (j *Journal) next(ctx context.Context, r *schedule) (Operation, bool) {
	ctx = context.WithoutCancel(ctx) // or a shutdown could leave a lease that nobody holds
	op, err := j.take(ctx, r.last, r.skipped())
	if errors.Is(err, errNotFound) && r.last != "" {
		op, err = j.take(ctx, "", r.skipped())
	}
	if r.last = op.account; err != nil {
		return op, false
	}
	r.total++
	r.running[op.account]++
	return op, true
}

// work runs one create under its consumer's current credential, and reports
// whether it has to be tried again.
func (j *Journal) work(ctx context.Context, op Operation) bool {
	account, err := j.accounts(ctx, op.ConsumerID)
	if err != nil || account.Driver == nil {
		// Perhaps only this replica's trouble, such as a missing encryption key.
		err = fault.New(fault.ServiceUnavailable, "the consumer's provider token could not be read")
	} else if account.ID != op.account {
		err = j.rehome(ctx, &op, account.ID)
	}
	if time.Since(op.CreatedAt) >= patience {
		err = errTooOld
	}
	if err == nil {
		err = j.execute(ctx, &op, account.Driver, "")
	} else {
		err = j.conclude(ctx, &op, setback(op, err))
	}
	if (op.State == Checking || op.State == Sent) && !errors.Is(err, errOvertaken) {
		j.log.Error("an operation's state was not stored", "operation_id", op.ID, "error", err)
	}
	return op.State == Queued
}
