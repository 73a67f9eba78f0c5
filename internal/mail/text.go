package mail

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"

	"keyward/internal/event"
	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/platform/postgres"
)

const maxBody = 5000

// Text is the wording of one kind of mail. It is plain text, with placeholders such as {key}.
type Text struct{ Subject, Body string }

var defaultTexts = map[Kind]Text{
	Key: {
		Subject: "Your license key for {product}",
		Body:    "Hello,\n\nHere is your license key for {product}:\n\n{key}\n\nKeep this mail, in case you need the key again.\n\n{vendor}",
	},
	Expiry: {
		Subject: "Your license for {product} expires on {date}",
		Body:    "Hello,\n\nYour license for {product} expires on {date}. To keep using it, please renew it before then.\n\n{vendor}",
	},
	Updates: {
		Subject: "Your updates for {product} end on {date}",
		Body: "Hello,\n\nYour updates for {product} end on {date}. The versions that are released until then keep working. " +
			"To get later ones, please renew your license.\n\n{vendor}",
	},
	Recovery: {
		Subject: "Your license keys from {vendor}",
		Body: "Hello,\n\nSomeone, probably you, asked for the license keys of this address:\n\n{keys}\n\n" +
			"If that was not you, you need not do anything. The keys went to this address only.\n\n{vendor}",
	},
}

// Placeholders returns those that a text of this kind may hold. The body must hold the first.
func (k Kind) Placeholders() []string {
	switch k {
	case Recovery:
		return []string{"{keys}", "{vendor}"}
	case Key:
		return []string{"{key}", "{product}", "{plan}", "{name}", "{reference}", "{vendor}"}
	default:
		return append([]string{"{date}"}, Key.Placeholders()...)
	}
}

// Version changes with the text.
func (t Text) Version() string {
	sum := sha256.Sum256([]byte(t.Subject + "\n" + t.Body))
	return hex.EncodeToString(sum[:8])
}

// Texts returns a consumer's text for each kind.
func (s *Service) Texts(ctx context.Context, consumerID string) (map[Kind]Text, error) {
	return readTexts(ctx, s.db, consumerID)
}

func readTexts(ctx context.Context, db postgres.Querier, consumerID string) (map[Kind]Text, error) {
	texts := maps.Clone(defaultTexts)
	var kind Kind
	var text Text
	rows, _ := db.Query(ctx, `SELECT kind, subject, body FROM mail_texts WHERE consumer_id = $1`, consumerID)
	_, err := pgx.ForEachRow(rows, []any{&kind, &text.Subject, &text.Body}, func() error {
		texts[kind] = text
		return nil
	})
	return texts, err
}

// SetText replaces a consumer's text for one kind. An empty subject or body stands for the default.
func (s *Service) SetText(ctx context.Context, consumerID string, kind Kind, text Text, ifMatch field.Precondition) error {
	text, err := text.check(kind)
	if err != nil {
		return err
	}
	return pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) error {
		// A default text has no row to lock.
		if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock('mail_texts'::regclass::int, hashtext($1))`, consumerID); err != nil {
			return err
		}
		old, err := readTexts(ctx, tx, consumerID)
		if err != nil {
			return err
		}
		if err := ifMatch.Check(old[kind].Version); err != nil {
			return err
		}
		_, err = tx.Exec(ctx, `INSERT INTO mail_texts (consumer_id, kind, subject, body) VALUES ($1, $2, $3, $4)
			ON CONFLICT (consumer_id, kind) DO UPDATE SET subject = $3, body = $4`, consumerID, kind, text.Subject, text.Body)
		if err != nil {
			return err
		}
		return event.Record(ctx, tx, event.Event{Type: event.MailTextUpdated, ConsumerID: consumerID, SubjectID: string(kind)})
	})
}

func (t Text) check(kind Kind) (Text, error) {
	standard, ok := defaultTexts[kind]
	if !ok {
		return t, fault.New(fault.NotFound, "there is no such kind of mail")
	}
	if field.Trim(t.Subject) == "" {
		t.Subject = standard.Subject
	}
	if field.Trim(t.Body) == "" {
		t.Body = standard.Body
	}
	faults := fault.Fields{}
	subject, err := field.Name(t.Subject)
	faults.Check("subject", err)
	faults.Check("subject", kind.checkPlaceholders(subject))
	faults.AddIf(strings.Contains(subject, "{key"), "subject", "must not hold a key, because mail servers log subjects")

	body := field.Trim(t.Body)
	required := kind.Placeholders()[0]
	faults.Check("body", kind.checkPlaceholders(body))
	faults.AddIf(!strings.Contains(body, required), "body", "must hold "+required)
	faults.AddIf(utf8.RuneCountInString(body) > maxBody, "body", fmt.Sprintf("must be at most %d characters", maxBody))
	return Text{Subject: subject, Body: body}, faults.Err()
}

// placeholder also matches near misses, such as {{ Key }}, which would otherwise reach customers unfilled.
var placeholder = regexp.MustCompile(`\{+ *[\pL._][\pL\d._ -]{0,30}\}+`)

func (k Kind) checkPlaceholders(text string) error {
	for _, found := range placeholder.FindAllString(text, -1) {
		if !slices.Contains(k.Placeholders(), found) {
			return fmt.Errorf("has %s, which is not one of %s", found, strings.Join(k.Placeholders(), " "))
		}
	}
	return nil
}
