package operation

import (
	"context"

	"github.com/jackc/pgx/v5"

	"keyward/internal/event"
	"keyward/internal/license"
)

// prior is what Keyward had on a license just before an update or a delete succeeded.
type prior struct {
	// known is nil if Keyward knew the license only by its key.
	known *license.License
	// tags are those of the consumer that wrote.
	tags       *license.Tags
	neighbours []neighbour
}

// neighbour is another consumer of the account that has bought or tagged the license.
type neighbour struct {
	id   string
	tags *license.Tags
}

// lastSeen selects license $2 of account $1 from Keyward's last write to it or from the last sync,
// whichever is newer. The copy in the operation itself may be older, because a queued operation
// can wait behind other writes.
const lastSeen = `(SELECT license FROM (
	(SELECT license, finished_at AS at FROM operations
		WHERE license_id = $2 AND account = $1 AND state = 'succeeded' ORDER BY finished_at DESC LIMIT 1)
	UNION ALL SELECT license, listed_at FROM sites JOIN syncs USING (account) WHERE account = $1 AND license_id = $2
	) seen ORDER BY at DESC NULLS LAST LIMIT 1)`

// buyers selects the consumer that created license $2. It needs two sources: the journal forgets a
// create after Retention, and the index on events has an event only after about a second. A create
// whose key an admin has corrected has its license's id only in a license.rotated.
const buyers = `SELECT consumer_id FROM operations WHERE license_id = $2 AND state = 'succeeded' AND kind = 'create'
	UNION SELECT consumer_id FROM events WHERE subject_id = $2 AND position IS NOT NULL AND type IN ('license.created', 'license.rotated')`

// readPrior also removes the tags on a license that op has deleted. The neighbours' tags go only if the
// license was deleted for sure, because the provider answers "not found" for another account's license, too.
func readPrior(ctx context.Context, tx pgx.Tx, op Operation, alreadyGone bool) (was prior, _ error) {
	const sharing = `(consumer_id = $3 OR ($4 AND (SELECT account FROM consumers WHERE id = consumer_id) = $1))`
	tagRows := `SELECT * FROM tags WHERE license_id = $2 AND ` + sharing
	if op.Kind == Delete {
		tagRows = `DELETE FROM tags WHERE license_id = $2 AND ` + sharing + ` RETURNING *`
	}
	rows, _ := tx.Query(ctx, `
		WITH tagged AS (`+tagRows+`),
		concerned AS (SELECT consumer_id FROM tagged UNION SELECT $3 UNION SELECT consumer_id FROM (`+buyers+`) b WHERE `+sharing+`)
		SELECT consumer_id, license_id IS NOT NULL, coalesce(reference, ''), coalesce(email, ''), nullif(metadata, ''), `+lastSeen+`
		FROM concerned LEFT JOIN tagged USING (consumer_id) ORDER BY consumer_id`,
		op.account, op.LicenseID, op.ConsumerID, !alreadyGone)
	var (
		id      string
		hasTags bool
		row     license.Tags
	)
	_, err := pgx.ForEachRow(rows, []any{&id, &hasTags, &row.Reference, &row.Email, (*[]byte)(&row.Metadata), &was.known}, func() error {
		n := neighbour{id: id}
		if hasTags {
			n.tags = new(row)
		}
		if id == op.ConsumerID {
			was.tags = n.tags
		} else {
			was.neighbours = append(was.neighbours, n)
		}
		return nil
	})
	if op.intent.Reread || (was.known == nil && !op.before.IsBare()) {
		was.known = &op.before
	}
	return was, err
}

// difference returns what an update did to the license and to one consumer's tags. It takes only
// the fields that the update set, because the provider's answer may show someone else's change as well.
func (p prior) difference(op Operation, oldTags, newTags *license.Tags) event.Difference {
	var before license.License
	if p.known != nil {
		before = *p.known
	}
	after := op.Change.AsIn(*op.License).LaidOver(before)
	d := event.Compare(before.WithTags(oldTags).Audited(), after.WithTags(newTags).Audited())
	if p.known == nil {
		for _, unknown := range after.Changes(before) {
			delete(d.Before, unknown)
		}
	}
	return d
}
