package main

import (
	"context"
	"fmt"

	"keyward/internal/app/devstack"
	"keyward/internal/platform/postgres"
	"keyward/internal/testkit/listcost"
)

// everyFilter counts the buffers that each list filter reads. It measures no time, so it needs neither
// a replica nor fsync.
func everyFilter(ctx context.Context, b *bench) error {
	pg, err := devstack.StartScratchPostgres(ctx, b.dir)
	if err != nil {
		return err
	}
	b.cleanups = append(b.cleanups, pg.Stop)
	if err := postgres.MigrateUp(ctx, pg.URL("postgres")); err != nil {
		return err
	}
	costs, err := listcost.Measure(ctx, pg.URL("postgres"), 1_000_000, 100)
	for _, c := range costs {
		met := c.Buffers < 1000
		b.checkTarget(fmt.Sprintf("%-40s %6d", c.Filter, c.Buffers), "under 1000", met)
		if !met {
			fmt.Print(c.Plans)
		}
	}
	return err
}
