package local

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"keyward/internal/field"
	"keyward/internal/license"
)

func (im *importer) copyInto(ctx context.Context, table, columns string, rows [][]any) error {
	if im.DryRun || len(rows) == 0 {
		return nil
	}
	_, err := im.tx.CopyFrom(ctx, pgx.Identifier{table}, strings.Fields(strings.ReplaceAll(columns, ",", " ")), pgx.CopyFromRows(rows))
	return err
}

// store writes new licenses, and all that belongs to them.
func (im *importer) store(ctx context.Context, records []license.Record) error {
	var licenses, seats, counts [][]any
	var products, installations, trials []string
	for _, r := range records {
		licenses = append(licenses, append(arguments(im.consumerID, r.License), r.CreatedAt, len(r.Seats)))
		for _, a := range r.Seats {
			seats = append(seats, []any{a.ID, r.ID, a.Fingerprint, a.Domain, a.Label, a.CreatedAt, *a.LastSeenAt})
		}
		for meter, count := range r.Counts {
			counts = append(counts, []any{r.ID, meter, count.Used, cmp.Or(count.Since, im.now)})
		}
		if t := r.Terms; t.TrialOf != "" {
			products, installations, trials = append(products, field.Fold(t.Follows().Product)), append(installations, t.TrialOf), append(trials, r.ID)
		}
	}
	err := im.copyInto(ctx, "licenses", "consumer_id, id, "+written+", created_at, seats", licenses)
	if err == nil {
		err = im.storeCounted(ctx, seats)
	}
	if err == nil {
		err = im.copyInto(ctx, "meter_counts", "license_id, meter, used, since", counts)
	}
	if err == nil && len(trials) > 0 && !im.DryRun {
		_, err = im.tx.Exec(ctx, `INSERT INTO trials SELECT $1, * FROM unnest($2::text[], $3::text[], $4::text[]) ON CONFLICT DO NOTHING`,
			im.consumerID, products, installations, trials)
	}
	return err
}

// storeCounted writes seats that their licenses' counts include already.
func (im *importer) storeCounted(ctx context.Context, seats [][]any) error {
	if im.DryRun || len(seats) == 0 {
		return nil
	}
	_, err := im.tx.Exec(ctx, `SET LOCAL keyward.seats_counted = on`)
	if err == nil {
		err = im.copyInto(ctx, "activations", seatColumns, seats)
	}
	if err == nil {
		_, err = im.tx.Exec(ctx, `SET LOCAL keyward.seats_counted = off`)
	}
	return err
}

// addSeats gives stored licenses the seats that they lack.
func (im *importer) addSeats(ctx context.Context, records []license.Record) error {
	var ids, licenses, fingerprints, domains, labels []string
	var created, seen []time.Time
	for _, r := range records {
		for _, a := range r.Seats {
			ids, licenses, fingerprints = append(ids, a.ID), append(licenses, r.ID), append(fingerprints, a.Fingerprint)
			domains, labels, created, seen = append(domains, a.Domain), append(labels, a.Label), append(created, a.CreatedAt), append(seen, *a.LastSeenAt)
		}
	}
	if im.DryRun || len(ids) == 0 {
		return nil
	}
	if _, err := im.tx.Exec(ctx, `SELECT FROM licenses WHERE id = ANY($1) FOR NO KEY UPDATE`, slices.Compact(slices.Clone(licenses))); err != nil {
		return err
	}
	_, err := im.tx.Exec(ctx, `INSERT INTO activations (`+seatColumns+`)
		SELECT * FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::text[], $6::timestamptz[], $7::timestamptz[]) s (id, license, name)
		WHERE (SELECT 1 FROM activations WHERE license_id = s.license AND `+sameSeat("s.name")+` LIMIT 1) IS NULL ON CONFLICT DO NOTHING`,
		ids, licenses, fingerprints, domains, labels, created, seen)
	return err
}
