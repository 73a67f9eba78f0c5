package local

import (
	"context"

	"github.com/go-json-experiment/json"

	"keyward/internal/license"
	"keyward/internal/platform/batch"
	"keyward/internal/platform/memo"
	"keyward/internal/platform/postgres"
)

// maxPlanBytes bounds the plans that are kept decoded.
const maxPlanBytes = 2 << 20

// batches let the frequent calls of concurrent requests share statements and commits. They cache
// nothing that could be outdated, so a change shows in the next answer of any replica.
//
// A batch serves many consumers, so it never waits for a row's lock. It skips a locked row, and
// that row's request then takes the ordinary way, alone.
type batches struct {
	db         *postgres.DB
	lookUps    *batch.Batcher[lookUp, found]
	reads      *batch.Batcher[read, readResult]
	heartbeats *batch.Batcher[heartbeat, seatRow]
	uses       *batch.Batcher[use, useResult]
	// plans has decoded plans by their JSON.
	plans memo.Cache[*license.Plan]
}

func newBatches(db *postgres.DB) *batches {
	b := &batches{db: db, plans: memo.New[*license.Plan](maxPlanBytes)}
	b.lookUps = batch.New(b.findAll)
	b.reads = batch.New(b.readAll)
	b.heartbeats = batch.New(b.touchAll)
	b.uses = batch.New(b.useAll)
	return b
}

// Batches have their own shares of the connections. Otherwise a batch would wait for the share of whichever
// consumer happened to start it. Reads have one apart, so that slow commits do not hold them up.
func forReadBatches(ctx context.Context) context.Context {
	return postgres.ForTenant(ctx, "read batches")
}

func forWriteBatches(ctx context.Context) context.Context {
	return postgres.ForTenant(ctx, "write batches")
}

// termsOn returns a license's own terms with its plan, which is nil if the license has none.
func (b *batches) termsOn(plan []byte, own license.Terms) (*license.Terms, error) {
	if plan == nil {
		return &own, nil
	}
	var ok bool
	own.Plan, ok = b.plans.Get(string(plan))
	if !ok {
		if err := json.Unmarshal(plan, &own.Plan); err != nil {
			return nil, err
		}
		b.plans.Set(string(plan), own.Plan, len(plan))
	}
	return &own, nil
}
