package webhook

import (
	"context"

	"github.com/jackc/pgx/v5"

	"keyward/internal/consumer"
	"keyward/internal/fault"
)

// MaxOwn is how many webhooks a consumer may add itself. Each of its changes
// queues a delivery for every one of them.
const MaxOwn = 10

// Manager is who works on a consumer's webhooks: an admin, or the consumer itself.
type Manager struct {
	consumerID string
	admin      bool
	// tokenID is the consumer's token, or "" for an admin.
	tokenID string
}

// AsAdmin returns a manager of all of a consumer's webhooks.
func AsAdmin(consumerID string) Manager { return Manager{consumerID: consumerID, admin: true} }

// AsOwner returns a manager of the webhooks that a token's consumer added itself. It
// finds none that an admin added, whose URL may be a secret or on a private network.
//
// The token must be able to read, because a webhook is sent events. It must also be
// able to write, or a token that may only look could leave a reader behind for good.
func AsOwner(g *consumer.Grant) (Manager, error) {
	for _, needed := range []consumer.Ability{consumer.ReadLicenses, consumer.WriteLicenses} {
		if !g.Token.Abilities.Has(needed) {
			return Manager{}, fault.New(fault.Forbidden, "this token lacks the ability %s", needed)
		}
	}
	return Manager{consumerID: g.Consumer.ID, tokenID: g.Token.ID}, nil
}

// managed is the SQL for the webhooks of a Manager, whose consumerID is $1 and whose admin is $2.
const managed = `consumer_id = $1 AND ($2 OR token_id IS NOT NULL)`

// checkRoom refuses a webhook that would be a consumer's own beyond MaxOwn. It
// makes the consumer's other additions wait until the transaction ends.
func (m Manager) checkRoom(ctx context.Context, tx pgx.Tx) error {
	if m.admin {
		return nil
	}
	if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock(hashtextextended('webhooks of ' || $1, 0))`, m.consumerID); err != nil {
		return err
	}
	var own int
	if err := tx.QueryRow(ctx, `SELECT count(*) FROM webhooks WHERE `+managed, m.consumerID, m.admin).Scan(&own); err != nil {
		return err
	}
	if own >= MaxOwn {
		return fault.New(fault.QuotaExceeded, "a consumer may add at most %d webhooks; delete one first", MaxOwn)
	}
	return nil
}
