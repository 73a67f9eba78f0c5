package mail

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"keyward/internal/field"
	"keyward/internal/license"
	"keyward/internal/platform/smtp"
)

// maxRecoveredKeys bounds the size of a recovery's mail.
const maxRecoveredKeys = 500

// errNotNeeded means that a mail has nothing to say, or no longer has.
var errNotNeeded = errors.New("the mail is not needed")

// errHeld means that the consumer was locked out after the mail was claimed.
var errHeld = errors.New("the mail has to wait")

// obstacleError is a reason why a mail cannot be sent, which the vendor is shown.
type obstacleError string

func (e obstacleError) Error() string { return string(e) }

// letter is a message, with the keys that it holds.
type letter struct {
	smtp.Message
	keys []string
}

// holding is what a mail says about a license.
type holding struct {
	key, name, email, reference string
	suspended                   bool
	expiresAt, updatesUntil     *time.Time
	plan                        license.Plan
}

const holdingColumns = `l.key, l.name, l.email, l.reference, l.suspended, l.expires_at, l.updates_until,
	coalesce((SELECT terms FROM plans WHERE id = l.plan_id), '{}')`

func scanHolding(row pgx.CollectableRow) (holding, error) {
	var h holding
	err := row.Scan(&h.key, &h.name, &h.email, &h.reference, &h.suspended, &h.expiresAt, &h.updatesUntil, &h.plan)
	return h, err
}

// compose writes a claimed mail from the licenses and the text as they are now.
func (s *Service) compose(ctx context.Context, c claim) (letter, error) {
	holdings, err := s.holdings(ctx, c)
	switch {
	case err != nil:
		return letter{}, err
	case len(holdings) == 0:
		return letter{}, errNotNeeded
	case holdings[0].email == "":
		return letter{}, obstacleError("the license no longer has an email")
	}
	var from, name string
	var active bool
	err = s.db.QueryRow(ctx, `SELECT mail_from, name, active FROM consumers c WHERE id = $1 AND `+hasSender, c.consumerID).Scan(&from, &name, &active)
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return letter{}, obstacleError("an admin switched this consumer's mail off while the mail waited")
	case err != nil:
		return letter{}, err
	case !active:
		return letter{}, errHeld
	}
	vendor := license.VendorName(name, from)
	texts, err := s.Texts(ctx, c.consumerID)
	if err != nil {
		return letter{}, err
	}

	text := texts[c.kind]
	filler := placeholderValues(vendor, holdings, c.endsAt)
	l := letter{Message: smtp.Message{
		ID: c.id.String(), From: from, To: holdings[0].email, Subject: filler.Replace(text.Subject), Body: filler.Replace(text.Body) + "\n",
	}}
	for _, h := range holdings {
		l.keys = append(l.keys, h.key)
	}
	return l, nil
}

// holdings returns the licenses that a mail is about, which all have the same address.
func (s *Service) holdings(ctx context.Context, c claim) ([]holding, error) {
	if c.kind != Recovery {
		rows, _ := s.db.Query(ctx, `SELECT `+holdingColumns+` FROM mails m JOIN licenses l ON l.id = m.license_id
			WHERE m.id = $1 AND (m.kind = 'key' OR `+needsReminder+`)`, c.id)
		return pgx.CollectRows(rows, scanHolding)
	}
	// Addresses that fold alike, such as those at fass.de and faß.de, can be different people's. So the mail goes to
	// one stored address, by preference the one that was typed, with the keys of that address alone. Anyone can start
	// a trial under an address, so trials come last.
	rows, _ := s.db.Query(ctx, `
		WITH alike AS (SELECT *, lower(email COLLATE "C") AS mailbox FROM licenses WHERE consumer_id = $1 AND folded_email = $2 AND folded_email <> '')
		SELECT `+holdingColumns+` FROM alike l
		WHERE mailbox = (SELECT mailbox FROM alike ORDER BY mailbox <> lower($3 COLLATE "C"), trial_of <> '', created_at LIMIT 1)
		ORDER BY trial_of <> '', created_at DESC LIMIT $4`, c.consumerID, field.Fold(c.recipient), c.recipient, maxRecoveredKeys+1)
	return pgx.CollectRows(rows, scanHolding)
}

// placeholderValues fills in a text in one pass, so a name that looks like a placeholder stays as it is.
func placeholderValues(vendor string, holdings []holding, endsAt *time.Time) *strings.Replacer {
	h := holdings[0]
	return strings.NewReplacer(
		"{vendor}", vendor,
		"{product}", cmp.Or(h.plan.Product, vendor),
		"{plan}", h.plan.Name,
		"{name}", h.name,
		"{reference}", h.reference,
		"{key}", h.key,
		"{keys}", listKeys(holdings),
		"{date}", day(endsAt),
	)
}

func listKeys(holdings []holding) string {
	var entries []string
	for _, h := range holdings[:min(len(holdings), maxRecoveredKeys)] {
		entries = append(entries, h.describe()+"\n"+h.key)
	}
	if len(holdings) > maxRecoveredKeys {
		entries = append(entries, fmt.Sprintf("These are the newest %d keys. Ask us for the others.", maxRecoveredKeys))
	}
	return strings.Join(entries, "\n\n")
}

// describe tells a license from the customer's others. It leaves out the name, which may be the vendor's own note.
func (h holding) describe() string {
	title := cmp.Or(h.plan.Name, "License")
	if h.plan.Product != "" {
		title = h.plan.Product + ": " + title
	}
	switch {
	case h.suspended:
		return title + ", suspended"
	case h.expiresAt != nil:
		return title + ", until " + day(h.expiresAt)
	case h.updatesUntil != nil:
		return title + ", with updates until " + day(h.updatesUntil)
	}
	return title
}

// day spells a date in the one form that reads the same in every language.
func day(t *time.Time) string {
	if t == nil {
		return ""
	}
	return t.UTC().Format(time.DateOnly)
}
