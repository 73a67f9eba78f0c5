package webhook

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"keyward/internal/platform/postgres"
)

// driver is River's own, but for how it begins transactions and which jobs it takes.
type driver struct {
	*riverpgxv5.Driver
	db    *postgres.DB
	lanes *lanes
}

func newDriver(db *postgres.DB, l *lanes) driver {
	return driver{Driver: riverpgxv5.New(db.Unshared()), db: db, lanes: l}
}

func (d driver) GetExecutor() riverdriver.Executor {
	return executor{Executor: d.Driver.GetExecutor(), driver: d}
}

type executor struct {
	riverdriver.Executor
	driver driver
}

// Begin gives River's transactions Keyward's timeouts, so that a frozen replica
// cannot keep jobs locked.
func (e executor) Begin(ctx context.Context) (riverdriver.ExecutorTx, error) {
	tx, err := e.driver.db.Begin(ctx)
	if err != nil {
		return nil, err
	}
	return e.driver.UnwrapExecutor(tx), nil
}

// JobGetAvailable takes the deliveries that the lanes have room for, and no other
// kind of job. River would take the oldest, so one backlog would delay everyone.
func (e executor) JobGetAvailable(ctx context.Context, p *riverdriver.JobGetAvailableParams) (*riverdriver.JobGetAvailableResult, error) {
	var taken riverdriver.JobGetAvailableResult
	if !e.driver.lanes.worthALook() {
		return &taken, nil
	}
	var claims []claim
	err := pgx.BeginFunc(ctx, e.driver.db, func(tx pgx.Tx) error {
		webhooks, err := findDue(ctx, tx)
		if err != nil {
			return err
		}
		room := e.driver.lanes.share(webhooks, p.MaxToLock)
		if claims, err = claimDue(ctx, tx, webhooks, room, p.ClientID); err != nil || len(claims) == 0 {
			return err
		}
		var jobs riverdriver.JobGetByIDManyParams
		for _, c := range claims {
			jobs.ID = append(jobs.ID, c.job)
		}
		taken.Jobs, err = e.driver.UnwrapExecutor(tx).JobGetByIDMany(ctx, &jobs)
		return err
	})
	if err != nil {
		return nil, err
	}
	e.driver.lanes.hold(claims)
	return &taken, nil
}
