package local

import (
	"context"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"keyward/internal/fault"
	"keyward/internal/license"
	"keyward/internal/platform/postgres"
)

// This file keeps what outlives a license, and moves it with an export: retired keys and used trials.
// Payments outlive a license too, and move in payments_move.go.

// retireKey remembers the key that a license is about to lose.
func (p Provider) retireKey(ctx context.Context, tx pgx.Tx, l license.License) error {
	_, err := tx.Exec(ctx, `INSERT INTO retired_keys VALUES ($1, $2, $3)
		ON CONFLICT (consumer_id, hash) DO UPDATE SET license_id = excluded.license_id`, p.consumerID, license.HashKey(l.Key), l.ID)
	return err
}

// FormerHolder implements license.Authority.
func (p Provider) FormerHolder(ctx context.Context, key string) (license.License, error) {
	return postgres.Read(ctx, p.db.Pool, func(ctx context.Context, db postgres.Querier) (license.License, error) {
		return scan(db.QueryRow(ctx, `SELECT `+columns+` FROM licenses l
			WHERE id = (SELECT license_id FROM retired_keys WHERE consumer_id = $1 AND hash = $2)`, p.consumerID, license.HashKey(key)))
	})
}

// ExportHistory implements license.Archive.
func (p Provider) ExportHistory(ctx context.Context, visit func(license.History) error) error {
	if err := p.exportRetiredKeys(ctx, visit); err != nil {
		return err
	}
	if err := p.exportUsedTrials(ctx, visit); err != nil {
		return err
	}
	return p.exportPayments(ctx, visit)
}

func (p Provider) exportRetiredKeys(ctx context.Context, visit func(license.History) error) error {
	var after license.RetiredKey
	for {
		rows, _ := p.db.Query(ctx, `SELECT hash, coalesce((SELECT key FROM licenses WHERE id = license_id), '')
			FROM retired_keys WHERE consumer_id = $1 AND hash > $2 ORDER BY hash LIMIT $3`, p.consumerID, after.Hash, exportRows)
		keys, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (key license.RetiredKey, _ error) {
			err := row.Scan(&key.Hash, &key.LicenseKey)
			return key, err
		})
		if err != nil || len(keys) == 0 {
			return err
		}
		for part := range slices.Chunk(keys, license.HistoryPerRow) {
			if err := visit(license.History{RetiredKeys: part}); err != nil {
				return err
			}
		}
		after = keys[len(keys)-1]
	}
}

func (p Provider) exportUsedTrials(ctx context.Context, visit func(license.History) error) error {
	var after license.UsedTrial
	for {
		rows, _ := p.db.Query(ctx, `SELECT product, fingerprint, coalesce((SELECT key FROM licenses WHERE id = license_id AND trial_of <> ''), '')
			FROM trials WHERE consumer_id = $1 AND (product, fingerprint) > ($2, $3) ORDER BY product, fingerprint LIMIT $4`,
			p.consumerID, after.Product, after.Fingerprint, exportRows)
		trials, err := pgx.CollectRows(rows, pgx.RowToStructByPos[license.UsedTrial])
		if err != nil || len(trials) == 0 {
			return err
		}
		for part := range slices.Chunk(trials, license.HistoryPerRow) {
			if err := visit(license.History{UsedTrials: part}); err != nil {
				return err
			}
		}
		after = trials[len(trials)-1]
	}
}

// retiredKeys returns the report on each of the keys that is retired, by the key's hash.
func (im *importer) retiredKeys(ctx context.Context, keys []string) (map[string]license.Row, error) {
	if im.Revive || len(keys) == 0 {
		return map[string]license.Row{}, nil
	}
	hashes := make([]string, len(keys))
	for i, key := range keys {
		hashes[i] = license.HashKey(key)
	}
	rows, _ := im.tx.Query(ctx, `SELECT hash, coalesce((SELECT id FROM licenses WHERE id = license_id), '')
		FROM unnest($2::text[]) asked, LATERAL (
			SELECT * FROM retired_keys WHERE consumer_id = $1 AND hash BETWEEN asked AND asked ORDER BY hash LIMIT 1) r`, im.consumerID, hashes)
	retired := map[string]license.Row{}
	var hash, licenseID string
	_, err := pgx.ForEachRow(rows, []any{&hash, &licenseID}, func() error {
		row := license.Row{Outcome: license.RowSkipped, ID: licenseID, Reason: license.KeyRotated}
		if licenseID == "" {
			row.Reason = license.KeyDeleted
		}
		retired[hash] = row
		return nil
	})
	return retired, err
}

// holdersOfRetiredKeys returns the ids of the stored licenses whose keys the batch's history retires, by the
// key's hash. It leaves out the keys that the import has as licenses again.
func (im *importer) holdersOfRetiredKeys(ctx context.Context) (map[string]string, error) {
	retired := map[string]bool{}
	for i, row := range im.report.Licenses {
		if h := im.Licenses[i].History; h != nil && row.Error == nil {
			for _, key := range h.RetiredKeys {
				if !key.Revived {
					retired[key.Hash] = true
				}
			}
		}
	}
	holders := map[string]string{}
	if im.Revive || len(retired) == 0 {
		return holders, nil
	}
	for i := range im.Licenses {
		if im.Licenses[i].IsLicense() {
			delete(retired, license.HashKey(im.Licenses[i].Key()))
		}
	}
	// No index has the hashes of live keys, so all of the consumer's keys are read. Few calls have history.
	rows, _ := im.tx.Query(ctx, `SELECT id, key FROM licenses WHERE consumer_id = $1`, im.consumerID)
	var id, key string
	_, err := pgx.ForEachRow(rows, []any{&id, &key}, func() error {
		if hash := license.HashKey(key); retired[hash] {
			holders[hash] = id
		}
		return nil
	})
	return holders, err
}

// addHistory adds a row's entries to the history that is to be stored, and returns the report on the row. A
// retired key that one of the holders still has is left out, and fails the row.
func addHistory(history *license.History, row license.History, holders map[string]string) license.Row {
	history.UsedTrials = append(history.UsedTrials, row.UsedTrials...)
	history.Payments = append(history.Payments, row.Payments...)
	var ids []string
	for _, key := range row.RetiredKeys {
		if id, live := holders[key.Hash]; live {
			ids = append(ids, id)
		} else {
			history.RetiredKeys = append(history.RetiredKeys, key)
		}
	}
	if len(ids) == 0 {
		return license.Row{Outcome: license.RowExisting}
	}
	return license.FailedRow(fault.New(fault.ValidationFailed,
		"the file has rotated or deleted a key that is still in use here; delete %s, or import with revive to keep the key", strings.Join(ids, ", ")))
}

// idOfLicenseKey is the SQL for the id of consumer $1's license that has the key in the column license_key. It
// is empty if there is no such license. The order makes the planner use the index of keys.
const idOfLicenseKey = `coalesce((
	SELECT id FROM licenses WHERE consumer_id = $1 AND key BETWEEN license_key AND license_key ORDER BY key LIMIT 1), '')`

// storeHistory adds the entries that the consumer lacks.
func (im *importer) storeHistory(ctx context.Context, h license.History) error {
	if im.DryRun || h.Len() == 0 {
		return nil
	}
	var hashes, holderKeys, products, fingerprints, trialKeys []string
	for _, retired := range h.RetiredKeys {
		hashes = append(hashes, retired.Hash)
		holderKeys = append(holderKeys, retired.LicenseKey)
	}
	for _, trial := range h.UsedTrials {
		products = append(products, trial.Product)
		fingerprints = append(fingerprints, trial.Fingerprint)
		trialKeys = append(trialKeys, trial.LicenseKey)
	}
	_, err := im.tx.Exec(ctx, `
		WITH retired AS (
			INSERT INTO retired_keys SELECT $1, hash, `+idOfLicenseKey+`
			FROM unnest($2::text[], $3::text[]) entry (hash, license_key) ON CONFLICT DO NOTHING)
		INSERT INTO trials SELECT $1, product, fingerprint, `+idOfLicenseKey+`
		FROM unnest($4::text[], $5::text[], $6::text[]) entry (product, fingerprint, license_key) ON CONFLICT DO NOTHING`,
		im.consumerID, hashes, holderKeys, products, fingerprints, trialKeys)
	if err != nil {
		return err
	}
	return im.storePayments(ctx, h.Payments)
}
