package operation

import (
	"context"
	"errors"
	"time"

	"keyward/internal/fault"
	"keyward/internal/license"
)

// workers bounds the queued writes that a replica runs at once, and workersPerAccount those of one
// account.
const workers, workersPerAccount = 16, 4

var (
	errTooOld = fault.New(fault.ProviderUnavailable, "the write could not be made within 24 hours")
	errLeft   = fault.New(fault.ProviderAuthFailed, "the consumer was given another provider before the write was sent")
)

// schedule shares the workers out among accounts, round robin. Only the goroutine of Work uses it.
type schedule struct {
	// last is the account that was served last. Accounts are served in the order of their ids.
	last    string
	total   int
	running map[string]int
	// paused holds the accounts whose last write met a transient failure. They wait for the next
	// tick.
	paused map[string]bool
}

// workerResult is what a worker reports when it ends.
type workerResult struct {
	account string
	setBack bool
}

func (s *schedule) skipped() []string {
	skip := []string{}
	for account := range s.paused {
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
	s.running[result.account]--
	if s.running[result.account] == 0 {
		delete(s.running, result.account)
	}
	if result.setBack {
		s.paused[result.account] = true
	} else {
		delete(s.paused, result.account)
	}
}

// Work runs queued writes, taking accounts in turn, until ctx ends. Then it
// waits for those that have been sent.
func (j *Journal) Work(ctx context.Context) {
	s := &schedule{running: map[string]int{}, paused: map[string]bool{}}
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
			clear(s.paused)
		case <-j.queued:
		case <-ctx.Done():
		}
	}
	for s.total > 0 {
		s.end(<-ended)
	}
}

// next leases the next write to run, and reports false if there is none. It does not log a failure
// of Postgres, because Reconcile does.
func (j *Journal) next(ctx context.Context, s *schedule) (Operation, bool) {
	// If a shutdown cut the statement short, it could leave a lease that no worker holds.
	ctx = context.WithoutCancel(ctx)
	op, err := j.take(ctx, s.last, s.skipped())
	if errors.Is(err, errNotFound) && s.last != "" {
		op, err = j.take(ctx, "", s.skipped())
	}
	s.last = op.account
	if err != nil {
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
		// The cause may lie with this replica alone, such as a missing encryption key. So the
		// error is made a transient one, and another replica can try.
		err = fault.New(fault.ServiceUnavailable, "the consumer's provider token could not be read")
	case !op.suits(account.Driver):
		err = errLeft
	default:
		err = j.claimOnAccount(ctx, &op, account)
	}
	if err == nil && op.Kind != Create && op.before.Key == "" {
		// The write was queued by the license's id while the provider was down.
		var found license.License
		if found, err = account.Find(ctx, op.LicenseID); err == nil {
			op.before = found
			op.holds = account.ClaimOf(found)
		}
	}
	if time.Since(op.CreatedAt) >= queueLife {
		err = errTooOld
	}
	if err == nil {
		err = j.execute(ctx, &op, account)
	} else {
		err = j.conclude(ctx, &op, afterFailure(op, err))
	}
	if (op.State == Checking || op.State == Sent) && !errors.Is(err, errOvertaken) {
		j.log.Error("an operation's state was not stored", "operation_id", op.ID, "error", err)
	}
	return op.State == Queued
}

// suits reports whether a driver can take op. It may not, if the consumer was given another
// provider after op was queued.
func (op Operation) suits(d license.Driver) bool {
	_, suspends := d.(license.SuspendingDriver)
	_, repeats := d.(license.RepeatingDriver)
	switch {
	case d == nil:
		return false
	case op.Kind == Create:
		return d.CheckCreate(op.Change) == nil
	case op.intent.Renewal != nil:
		return repeats
	case op.Change.Terms.Suspended.Set:
		return suspends
	}
	return op.Kind == Delete || d.CheckUpdate(op.Change) == nil
}
