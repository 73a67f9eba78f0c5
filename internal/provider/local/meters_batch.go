package local

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"keyward/internal/license"
	"keyward/internal/platform/batch"
)

// use is an amount to take from a meter.
type use struct {
	licenseID, meter string
	amount, limit    int
	periodStart      time.Time
}

// useResult is the count after all of a batch's requests for one use.
type useResult struct {
	count    license.Count
	requests int
}

// use counts the usual case in a batch: a positive amount, on a meter that has been used in this period, and
// that stays below its limit. It reports false for any other case, which may need a new row, an event or a refusal.
func (b *batches) use(ctx context.Context, m metered, u license.Usage) (_ license.Reading, counted bool, _ error) {
	amount := *u.Amount
	before := m.read(m.count)
	if amount <= 0 || before.Used == 0 || before.Used+amount >= before.Limit {
		return license.Reading{}, false, nil
	}
	result, ahead, err := b.uses.Do(ctx, use{licenseID: m.license.ID, meter: u.Meter, amount: amount, limit: *m.meter.Limit, periodStart: m.periodStart()})
	if err != nil || result.requests == 0 {
		return license.Reading{}, false, err
	}
	// Each request is told the count as it was after its own amount.
	result.count.Used -= (result.requests - 1 - ahead) * amount
	return m.read(result.count), true, nil
}

// If two entries name one meter, Postgres applies only one of them, and returns only that one.
const useAll = `
	UPDATE meter_counts c SET used = c.used + q.amount * q.requests
	FROM unnest((SELECT $1::text[]), (SELECT $2::text[]), (SELECT $3::bigint[]), (SELECT $4::bigint[]), (SELECT $5::bigint[]),
			(SELECT $6::timestamptz[])) WITH ORDINALITY q (license_id, meter, amount, requests, most, period_start, number),
		LATERAL (SELECT ctid FROM meter_counts WHERE license_id = q.license_id AND meter = q.meter AND since >= q.period_start
			AND used + q.amount::numeric * q.requests < q.most + top_up FOR NO KEY UPDATE SKIP LOCKED) free
	WHERE c.ctid = free.ctid RETURNING q.number - 1, c.used, c.top_up, c.since`

// useAll takes the amounts in one commit. The result is zero for an entry that it has left out.
func (b *batches) useAll(ctx context.Context, uses []batch.Entry[use]) ([]useResult, error) {
	var licenseIDs, meters []string
	var amounts, requests, limits []int
	var starts []time.Time
	for _, entry := range uses {
		licenseIDs = append(licenseIDs, entry.Key.licenseID)
		meters = append(meters, entry.Key.meter)
		amounts = append(amounts, entry.Key.amount)
		requests = append(requests, entry.Count)
		limits = append(limits, entry.Key.limit)
		starts = append(starts, entry.Key.periodStart)
	}
	results := make([]useResult, len(uses))
	ctx = forWriteBatches(ctx)
	err := pgx.BeginFunc(ctx, b.db, func(tx pgx.Tx) error {
		var index int
		var count license.Count
		rows, _ := tx.Query(ctx, useAll, licenseIDs, meters, amounts, requests, limits, starts)
		_, err := pgx.ForEachRow(rows, []any{&index, &count.Used, &count.TopUp, &count.Since}, func() error {
			results[index] = useResult{count: count, requests: requests[index]}
			return nil
		})
		return err
	})
	return results, err
}
