package local

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"keyward/internal/event"
	"keyward/internal/field"
	"keyward/internal/license"
	"keyward/internal/mail"
)

func (im *importer) copyInto(ctx context.Context, table, columns string, rows [][]any) error {
	if im.DryRun || len(rows) == 0 {
		return nil
	}
	_, err := im.tx.CopyFrom(ctx, pgx.Identifier{table}, strings.Fields(strings.ReplaceAll(columns, ",", " ")), pgx.CopyFromRows(rows))
	return err
}

// store writes new licenses, with their seats, meter counts and trials.
func (im *importer) store(ctx context.Context, records []license.Record) error {
	if err := im.storeLicenses(ctx, records); err != nil {
		return err
	}
	if err := im.storeSeats(ctx, records); err != nil {
		return err
	}
	if err := im.storeMeterCounts(ctx, records); err != nil {
		return err
	}
	if err := im.storeOutstanding(ctx, records); err != nil {
		return err
	}
	if err := im.markTwins(ctx, records); err != nil {
		return err
	}
	return im.storeTrials(ctx, records)
}

// remindersAfter is the column reminders_after of an imported license. An import sends no mail, so a date
// whose reminder would be due at once gets none.
func (im *importer) remindersAfter() time.Time { return im.now.Add(mail.RemindBefore) }

func (im *importer) storeLicenses(ctx context.Context, records []license.Record) error {
	rows := make([][]any, len(records))
	for i, r := range records {
		row := append(make([]any, 0, 5+len(writtenNames)), im.consumerID, r.ID, r.CreatedAt, len(r.Seats), im.remindersAfter())
		values := columnValues(r.License)
		for _, name := range writtenNames {
			row = append(row, values[name])
		}
		rows[i] = row
	}
	return im.copyInto(ctx, "licenses", "consumer_id, id, created_at, seats, reminders_after, "+writtenColumns, rows)
}

// storeSeats writes the seats of new licenses. Those licenses were stored with their count
// of seats, so the trigger that counts seats is switched off meanwhile.
func (im *importer) storeSeats(ctx context.Context, records []license.Record) error {
	var rows [][]any
	for _, r := range records {
		for _, a := range r.Seats {
			rows = append(rows, []any{a.ID, r.ID, a.Fingerprint, a.Domain, a.Label, a.CreatedAt, *a.LastSeenAt, a.ShortCertificates, takenByDomain(r, a)})
		}
	}
	if im.DryRun || len(rows) == 0 {
		return nil
	}
	if _, err := im.tx.Exec(ctx, `SET LOCAL keyward.seats_counted = on`); err != nil {
		return err
	}
	if err := im.copyInto(ctx, "activations", seatColumns+", by_domain", rows); err != nil {
		return err
	}
	_, err := im.tx.Exec(ctx, `SET LOCAL keyward.seats_counted = off`)
	return err
}

// takenByDomain is the column by_domain of an imported seat.
func takenByDomain(r license.Record, a license.Activation) bool {
	return r.Terms.Follows().SeatBy == license.ByDomain && a.IsSite()
}

// storeOutstanding writes one row for each license, because an export does not name the freed seats.
func (im *importer) storeOutstanding(ctx context.Context, records []license.Record) error {
	var rows [][]any
	for _, r := range records {
		if o := r.Outstanding; o != nil {
			rows = append(rows, []any{r.ID, "", o.Count, o.Until})
		}
	}
	return im.copyInto(ctx, "outstanding_certificates", "license_id, fingerprint, count, until", rows)
}

func (im *importer) storeMeterCounts(ctx context.Context, records []license.Record) error {
	var rows [][]any
	for _, r := range records {
		for meter, count := range r.Counts {
			rows = append(rows, []any{r.ID, meter, count.Used, count.TopUp, cmp.Or(count.Since, im.now)})
		}
	}
	return im.copyInto(ctx, "meter_counts", "license_id, meter, used, top_up, since", rows)
}

// storeTrials notes which installations have had their trial.
func (im *importer) storeTrials(ctx context.Context, records []license.Record) error {
	var products, fingerprints, licenseIDs []string
	for _, r := range records {
		if r.Terms.TrialOf != "" {
			products = append(products, field.Fold(r.Terms.Follows().Product))
			fingerprints = append(fingerprints, r.Terms.TrialOf)
			licenseIDs = append(licenseIDs, r.ID)
		}
	}
	if im.DryRun || len(licenseIDs) == 0 {
		return nil
	}
	_, err := im.tx.Exec(ctx, `INSERT INTO trials SELECT $1, * FROM unnest($2::text[], $3::text[], $4::text[]) ON CONFLICT DO NOTHING`,
		im.consumerID, products, fingerprints, licenseIDs)
	return err
}

// freedSeats is a query for the seats that were freed on the licenses in the array $2. Events that have no
// position yet are in another index than the rest.
const freedSeats = `SELECT subject_id, details->>'fingerprint' FROM (
		SELECT * FROM events WHERE subject_id = ANY($2) AND position IS NOT NULL
		UNION ALL SELECT * FROM events WHERE subject_id = ANY($2) AND position IS NULL) e
	WHERE type = '` + string(event.LicenseDeactivated) + `'`

// addSeats gives stored licenses the seats that they lack, so that an import can resume. A seat that has been
// freed since stays free, for as long as the audit trail remembers that.
func (im *importer) addSeats(ctx context.Context, records []license.Record) error {
	var ids, licenseIDs, fingerprints, domains, labels []string
	var created, seen []time.Time
	var short, sites []bool
	for _, r := range records {
		for _, a := range r.Seats {
			ids = append(ids, a.ID)
			licenseIDs = append(licenseIDs, r.ID)
			fingerprints = append(fingerprints, a.Fingerprint)
			domains = append(domains, a.Domain)
			labels = append(labels, a.Label)
			created = append(created, a.CreatedAt)
			seen = append(seen, *a.LastSeenAt)
			short = append(short, a.ShortCertificates)
			sites = append(sites, a.IsSite())
		}
	}
	if im.DryRun || len(ids) == 0 {
		return nil
	}
	if _, err := im.tx.Exec(ctx, `SELECT FROM licenses WHERE id = ANY($1) FOR NO KEY UPDATE`, slices.Compact(slices.Clone(licenseIDs))); err != nil {
		return err
	}
	// A continued record names no plan, so the statement looks up whether seats go by domain.
	_, err := im.tx.Exec(ctx, `INSERT INTO activations (`+seatColumns+`, by_domain)
		SELECT `+seatColumns+`,
			is_site AND (SELECT by_domain FROM plans WHERE id = (SELECT plan_id FROM licenses WHERE id = license_id)) IS TRUE
		FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::text[], $6::timestamptz[], $7::timestamptz[], $8::bool[], $9::bool[])
			seat (`+seatColumns+`, is_site)
		WHERE (license_id, fingerprint) NOT IN (`+freedSeats+`)
		ON CONFLICT DO NOTHING`,
		ids, licenseIDs, fingerprints, domains, labels, created, seen, short, sites)
	return err
}
