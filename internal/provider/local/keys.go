package local

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"keyward/internal/fault"
	"keyward/internal/license"
)

// Two keys are twins if they have the same license.CorrectedKey. A create refuses a twin. An import takes
// twins, because customers hold those keys already, and sets exact_key on them. They are then found only as
// they are spelled, so one twin's key never leads to the other license, even after its own was deleted.

// keysLock is the SQL that makes the writes which bring keys to consumer $1 run one after another, so that
// each sees the keys of the previous one.
const keysLock = `pg_advisory_xact_lock('licenses'::regclass::int, hashtext($1))`

// lockKeys takes keysLock, and keeps the consumer from being deleted. It returns the database's time.
func (p Provider) lockKeys(ctx context.Context, tx pgx.Tx) (now time.Time, err error) {
	err = tx.QueryRow(ctx, `SELECT now() FROM consumers, `+keysLock+`
		WHERE id = $1 AND provider = 'local' FOR KEY SHARE OF consumers`, p.consumerID).Scan(&now)
	if errors.Is(err, pgx.ErrNoRows) {
		err = fault.ErrConsumerChanged
	}
	return now, err
}

// spelledOtherwise is the condition for a consumer's licenses whose keys have a corrected form, and are not
// stored in that form. The arguments are SQL expressions. It is spelled as the index licenses_by_corrected_key is.
func spelledOtherwise(consumerID, corrected string) string {
	return `corrected_key(key) <> key AND consumer_id || ' ' || corrected_key(key) = ` + consumerID + ` || ' ' || ` + corrected
}

// twinsOf is the query for the ids of consumer $1's licenses whose keys have a corrected form. The range and
// the order make the planner use the index of keys.
func twinsOf(corrected string) string {
	return `(SELECT id FROM licenses WHERE consumer_id = $1 AND key BETWEEN ` + corrected + ` AND ` + corrected + ` ORDER BY key LIMIT 1)
		UNION ALL SELECT id FROM licenses WHERE ` + spelledOtherwise("$1", corrected)
}

// refuseTwin fails if a key that the vendor chose would be confused with a key that exists.
func (p Provider) refuseTwin(ctx context.Context, tx pgx.Tx, key string) error {
	if key == "" {
		return nil
	}
	if _, err := tx.Exec(ctx, `SELECT `+keysLock, p.consumerID); err != nil {
		return err
	}
	var taken bool
	err := tx.QueryRow(ctx, `SELECT EXISTS (`+twinsOf("$2")+`)`, p.consumerID, license.CorrectedKey(key)).Scan(&taken)
	if err == nil && taken {
		return fault.New(fault.KeyTaken, "another license of this consumer has that key, or one that would be confused with it")
	}
	return err
}

// markTwins sets exact_key wherever one of the new licenses has a twin.
func (im *importer) markTwins(ctx context.Context, records []license.Record) error {
	if im.DryRun || len(records) == 0 {
		return nil
	}
	keys := make([]string, len(records))
	for i, r := range records {
		keys[i] = license.CorrectedKey(r.Key)
	}
	_, err := im.tx.Exec(ctx, `UPDATE licenses SET exact_key = true WHERE NOT exact_key AND id = ANY(ARRAY(
		SELECT unnest(ids) FROM unnest($2::text[]) asked, LATERAL (SELECT ARRAY(`+twinsOf("asked")+`) AS ids OFFSET 0) twins
		WHERE cardinality(ids) > 1))`, im.consumerID, keys)
	return err
}
