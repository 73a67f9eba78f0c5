package local

import (
	"context"

	"github.com/jackc/pgx/v5"

	"keyward/internal/fault"
	"keyward/internal/license"
)

// Two keys are twins if they have the same license.CorrectedKey. A create refuses a twin. An import takes
// twins, because customers hold those keys already, and sets exact_key on the one that a mistyped key would
// find. Otherwise the other twin's key would lead to that license, once its own license was deleted.

// keysLock is the SQL that makes the writes which bring keys to consumer $1 run one after another, so that
// each sees the keys of the previous one.
const keysLock = `pg_advisory_xact_lock('licenses'::regclass::int, hashtext($1))`

// misspelledKeys is a query for a license of consumer $1 whose key differs from its corrected form, which is
// the given SQL expression. The condition is spelled as the index licenses_by_corrected_key is.
func misspelledKeys(corrected string) string {
	return `SELECT FROM licenses WHERE corrected_key(key) <> key AND consumer_id || corrected_key(key) = $1 || ` + corrected
}

// refuseTwin fails if a new key would be confused with a key that exists.
func (p Provider) refuseTwin(ctx context.Context, tx pgx.Tx, key string) error {
	corrected := license.CorrectedKey(key)
	if corrected == "" {
		return nil
	}
	if _, err := tx.Exec(ctx, `SELECT `+keysLock, p.consumerID); err != nil {
		return err
	}
	var taken bool
	err := tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM licenses WHERE consumer_id = $1 AND key = $2) OR EXISTS (`+misspelledKeys("$2")+`)`,
		p.consumerID, corrected).Scan(&taken)
	if err == nil && taken {
		return fault.New(fault.KeyTaken, "another license of this consumer has that key, or one that would be confused with it")
	}
	return err
}

// markTwins sets exact_key wherever one of the new licenses has a twin.
func (im *importer) markTwins(ctx context.Context, records []license.Record) error {
	var keys []string
	for _, r := range records {
		if corrected := license.CorrectedKey(r.Key); corrected != "" {
			keys = append(keys, corrected)
		}
	}
	if im.DryRun || len(keys) == 0 {
		return nil
	}
	_, err := im.tx.Exec(ctx, `UPDATE licenses SET exact_key = true WHERE id = ANY(ARRAY(
		SELECT l.id FROM unnest($2::text[]) asked, LATERAL (`+misspelledKeys("asked")+` LIMIT 1) twin, LATERAL (
			SELECT id FROM licenses WHERE consumer_id = $1 AND key BETWEEN asked AND asked ORDER BY key LIMIT 1) l))`, im.consumerID, keys)
	return err
}
