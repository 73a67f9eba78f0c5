package httpapi

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	"keyward/internal/consumer/auth"
	"keyward/internal/license"
	"keyward/internal/provider/operation"
	"keyward/internal/web/wire"
)

type operationJSON struct {
	ID             string         `json:"id"`
	Kind           operation.Kind `json:"kind"`
	Status         string         `json:"status"`
	Name           *string        `json:"name"`
	Domain         *string        `json:"domain"`
	IdempotencyKey *string        `json:"idempotency_key"`
	LicenseID      *string        `json:"license_id"`
	License        *wire.License  `json:"license"`
	Error          *failureJSON   `json:"error"`
	CreatedAt      time.Time      `json:"created_at"`
	FinishedAt     *time.Time     `json:"finished_at"`
}

func newOperationJSON(op operation.Operation) operationJSON {
	j := operationJSON{
		ID:             op.ID,
		Kind:           op.Kind,
		Status:         op.State.Status(),
		Name:           wire.OrNull(op.Name()),
		Domain:         wire.OrNull(op.Domain),
		IdempotencyKey: wire.OrNull(op.Key),
		LicenseID:      wire.OrNull(op.LicenseID),
		CreatedAt:      op.CreatedAt,
		FinishedAt:     op.FinishedAt,
	}
	if op.License != nil {
		j.License = new(wire.NewOutsideLicense(*op.License))
	}
	// A consumer takes an error to mean that the operation has stopped, so a pending operation shows none.
	if op.Error != nil && j.Status != operation.Pending {
		j.Error = new(newFailureJSON(op.Error))
	}
	return j
}

func acceptedJSON(a license.Accepted, key string) operationJSON {
	j := newOperationJSON(operation.Operation{
		ID:        a.OperationID,
		Kind:      cmp.Or(operation.Kind(a.Kind), operation.Create),
		LicenseID: a.LicenseID,
		State:     operation.Queued,
		Domain:    a.Domain,
		Key:       key,
		CreatedAt: a.At,
	})
	j.Name = wire.OrNull(a.Name)
	return j
}

// adminOperationJSON is an operation as an admin sees it. It adds the consumer and the exact state,
// and shows the last error of a pending operation too.
type adminOperationJSON struct {
	operationJSON
	ConsumerID *string         `json:"consumer_id"`
	State      operation.State `json:"state"`
}

func newAdminOperationJSON(op operation.Operation) adminOperationJSON {
	j := adminOperationJSON{operationJSON: newOperationJSON(op), ConsumerID: wire.OrNull(op.ConsumerID), State: op.State}
	if op.Error != nil {
		j.Error = new(newFailureJSON(op.Error))
	}
	return j
}

func listOperations[Wire any](s *Server, w http.ResponseWriter, r *http.Request, params *query, consumerID string,
	show func(operation.Operation) Wire,
) error {
	q := operation.Query{
		ConsumerID: consumerID,
		Status:     strings.ToLower(params.text("status")),
		After:      params.cursor(),
		Limit:      params.perPage(),
	}
	if err := params.check(); err != nil {
		return err
	}
	page, err := s.Journal.List(r.Context(), q)
	if err != nil {
		return err
	}
	return replyList(w, page.Items, show, newCursorMeta(page.Next, q.Limit))
}

func (s *Server) listOwnOperations(w http.ResponseWriter, r *http.Request, c auth.Caller) error {
	return listOperations(s, w, r, queryOf(r), c.Consumer.ID, newOperationJSON)
}

func (s *Server) listAllOperations(w http.ResponseWriter, r *http.Request, _ auth.Caller) error {
	params := queryOf(r)
	return listOperations(s, w, r, params, params.text("consumer_id"), newAdminOperationJSON)
}

func (s *Server) getOwnOperation(w http.ResponseWriter, r *http.Request, c auth.Caller) error {
	op, err := s.Journal.Get(r.Context(), c.Consumer.ID, param(r, "id"))
	if err != nil {
		return err
	}
	return reply(w, http.StatusOK, newOperationJSON(op))
}

func (s *Server) cancelOperation(w http.ResponseWriter, r *http.Request, c auth.Caller) error {
	op, err := s.Journal.Cancel(r.Context(), c.Consumer.ID, param(r, "id"))
	if err != nil {
		return err
	}
	return reply(w, http.StatusOK, newOperationJSON(op))
}

type rulingFields struct {
	Status string `json:"status"`
	Key    string `json:"key"`
	Force  bool   `json:"force"`
}

func (s *Server) settleOperation(w http.ResponseWriter, r *http.Request, _ auth.Caller) error {
	body, err := decode[rulingFields](r)
	if err != nil {
		return err
	}
	op, err := s.Journal.Settle(r.Context(), param(r, "id"), operation.Ruling{Status: body.Status, Key: body.Key, Force: body.Force})
	if err != nil {
		return err
	}
	return reply(w, http.StatusOK, newAdminOperationJSON(op))
}
