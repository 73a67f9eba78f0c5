// Package webhook sends events to consumers' endpoints, as the Standard
// Webhooks specification describes. Deliveries wait in a table in Postgres.
package webhook

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"

	"keyward/internal/consumer"
	"keyward/internal/event"
	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/platform/postgres"
	"keyward/internal/platform/secret"
)

const maxURL = 2048

// These are the encrypted columns, which hold signing secrets and webhooks' own headers.
var (
	Secrets = secret.Column{Table: "webhooks", Name: "secret"}
	Headers = secret.Column{Table: "webhooks", Name: "headers"}
)

// errNotFound is also the answer for a webhook that is not the manager's to see.
var errNotFound = fault.New(fault.NotFound, "there is no such webhook")

// Webhook is an endpoint that wants a consumer's events.
type Webhook struct {
	ID  string
	URL string
	// Events is empty for all types.
	Events      []event.Type
	HeaderNames []string
	// Active is false while it is switched off.
	Active bool
	// PausedUntil is set while deliveries wait because of a Retry-After.
	PausedUntil *time.Time
	// TokenID is the token with which the consumer added it, or "" if an admin added it.
	TokenID   string
	CreatedAt time.Time
}

const columns = `id, url, events, header_names, NOT disabled, CASE WHEN paused_until > now() THEN paused_until END,
	coalesce(token_id, ''), created_at`

// Input is the fields of a new webhook, as they were given.
type Input struct {
	URL    string
	Events []string
	// Headers are secret, and sent with each delivery.
	Headers map[string]string
}

func (in Input) check() (Webhook, http.Header, error) {
	faults := fault.Fields{}
	w := Webhook{ID: field.NewID("whk_"), URL: field.Trim(in.URL), Events: []event.Type{}, Active: true}
	u, err := url.Parse(w.URL)
	switch {
	case strings.ContainsFunc(w.URL, unicode.IsControl):
		faults.Add("url", "must not hold control characters")
	case err != nil || (u.Scheme != "https" && u.Scheme != "http") || u.Hostname() == "" || len(w.URL) > maxURL:
		faults.Add("url", "must start with https:// or http://, and be at most 2048 characters")
	case u.User != nil:
		faults.Add("url", "must not hold a password; deliveries are signed instead")
	case !isPort(cmp.Or(u.Port(), "443")):
		faults.Add("url", "must have a port from 1 to 65535")
	}
	for _, typed := range in.Events {
		t := event.Type(strings.ToLower(field.Trim(typed)))
		switch {
		case !slices.Contains(event.Types(), t):
			return w, nil, fault.Invalid("events", fmt.Sprintf("%.40q is not a type of event, such as license.created", typed))
		case !slices.Contains(w.Events, t):
			w.Events = append(w.Events, t)
		}
	}
	header, err := parseHeaders(in.Headers)
	if err != nil {
		faults.Add("headers", err.Error())
	}
	w.HeaderNames = append([]string{}, slices.Sorted(maps.Keys(header))...)
	return w, header, faults.Err()
}

func isPort(s string) bool {
	n, err := strconv.ParseUint(s, 10, 16)
	return err == nil && n > 0
}

// Store keeps webhooks and their attempts in Postgres.
type Store struct {
	db   *postgres.DB
	keys secret.Keyring
}

// NewStore returns a store that encrypts signing secrets and headers with keys.
func NewStore(db *postgres.DB, keys secret.Keyring) *Store { return &Store{db: db, keys: keys} }

// Create adds a webhook, and returns its signing secret, which cannot be shown again.
func (s *Store) Create(ctx context.Context, m Manager, in Input) (Webhook, string, error) {
	w, header, err := in.check()
	if err != nil {
		return w, "", err
	}
	w.TokenID = m.tokenID
	var sealedHeader []byte
	if len(header) > 0 {
		plain, err := json.Marshal(header)
		if err != nil {
			return w, "", err
		}
		sealedHeader = s.keys.Seal(w.ID, plain)
	}
	key := make([]byte, 32)
	rand.Read(key)
	err = pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) error {
		if err := m.checkRoom(ctx, tx); err != nil {
			return err
		}
		// The event is recorded before the webhook exists. Otherwise the webhook would be
		// sent this event before its owner knows the secret to verify it with.
		if err := event.Record(ctx, tx, event.Event{Type: event.WebhookCreated, ConsumerID: m.consumerID, SubjectID: w.ID}); err != nil {
			return err
		}
		return tx.QueryRow(ctx, `
			INSERT INTO webhooks (id, consumer_id, url, events, secret, header_names, headers, token_id)
			SELECT $1, id, $3, $4, $5, $6, $7, nullif($8, '') FROM consumers WHERE id = $2 FOR KEY SHARE RETURNING created_at`,
			w.ID, m.consumerID, w.URL, w.Events, s.keys.Seal(w.ID, key), w.HeaderNames, sealedHeader, w.TokenID).Scan(&w.CreatedAt)
	})
	if errors.Is(err, pgx.ErrNoRows) {
		err = consumer.ErrNotFound
	}
	return w, "whsec_" + base64.StdEncoding.EncodeToString(key), err
}

// List returns a page of a manager's webhooks, oldest first, and their total number.
func (s *Store) List(ctx context.Context, m Manager, offset, limit int) ([]Webhook, int, error) {
	var total int
	err := s.db.QueryRow(ctx, `
		SELECT (SELECT count(*) FROM webhooks WHERE `+managed+`) FROM consumers WHERE id = $1`, m.consumerID, m.admin).Scan(&total)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, 0, consumer.ErrNotFound
	}
	if err != nil {
		return nil, 0, err
	}
	rows, _ := s.db.Query(ctx, `SELECT `+columns+` FROM webhooks
		WHERE `+managed+` ORDER BY created_at, id OFFSET $3 LIMIT $4`, m.consumerID, m.admin, offset, limit)
	page, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Webhook])
	return page, total, err
}

// Get returns one of a manager's webhooks.
func (s *Store) Get(ctx context.Context, m Manager, id string) (Webhook, error) {
	rows, _ := s.db.Query(ctx, `SELECT `+columns+` FROM webhooks WHERE `+managed+` AND id = $3`, m.consumerID, m.admin, id)
	w, err := pgx.CollectOneRow(rows, pgx.RowToStructByPos[Webhook])
	if errors.Is(err, pgx.ErrNoRows) {
		err = errNotFound
	}
	return w, err
}

// URLs returns the URL of each of the webhooks that a manager may see. An admin may see any consumer's.
func (s *Store) URLs(ctx context.Context, m Manager, ids []string) (map[string]string, error) {
	rows, _ := s.db.Query(ctx, `SELECT id, url FROM webhooks WHERE ($2 OR `+managed+`) AND id = ANY($3)`, m.consumerID, m.admin, ids)
	urls := map[string]string{}
	var id, address string
	_, err := pgx.ForEachRow(rows, []any{&id, &address}, func() error {
		urls[id] = address
		return nil
	})
	return urls, err
}

// Switch turns a webhook on or off, and ends any pause. A webhook that is off is
// sent nothing: its queued deliveries are dropped as they fall due.
func (s *Store) Switch(ctx context.Context, m Manager, id string, on bool) (w Webhook, err error) {
	err = pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) error {
		var wasOn bool
		err := tx.QueryRow(ctx, `SELECT NOT disabled FROM webhooks WHERE `+managed+` AND id = $3 FOR NO KEY UPDATE`,
			m.consumerID, m.admin, id).Scan(&wasOn)
		if err != nil {
			return err
		}
		rows, _ := tx.Query(ctx, `UPDATE webhooks SET disabled = NOT $2, paused_until = NULL WHERE id = $1 RETURNING `+columns, id, on)
		w, err = pgx.CollectOneRow(rows, pgx.RowToStructByPos[Webhook])
		if err != nil || on == wasOn {
			return err
		}
		e := event.Event{Type: event.WebhookDisabled, ConsumerID: m.consumerID, SubjectID: id}
		if on {
			e.Type = event.WebhookEnabled
		}
		type state struct {
			Active bool `json:"active"`
		}
		e.Details.Difference = event.Compare(state{Active: wasOn}, state{Active: on})
		return event.Record(ctx, tx, e)
	})
	if errors.Is(err, pgx.ErrNoRows) {
		err = errNotFound
	}
	return w, err
}

// Delete removes a webhook. Its queued deliveries are dropped as they fall due.
func (s *Store) Delete(ctx context.Context, m Manager, id string) error {
	return pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) error {
		tag, err := tx.Exec(ctx, `DELETE FROM webhooks WHERE `+managed+` AND id = $3`, m.consumerID, m.admin, id)
		if err != nil {
			return err
		}
		if tag.RowsAffected() == 0 {
			return errNotFound
		}
		return event.Record(ctx, tx, event.Event{Type: event.WebhookDeleted, ConsumerID: m.consumerID, SubjectID: id})
	})
}
