package httpapi

import (
	"net/http"
	"time"

	"keyward/internal/consumer/auth"
	"keyward/internal/idempotency"
	"keyward/internal/license"
	"keyward/internal/web/wire"
)

// paymentJSON is a payment in an answer. The fields from Plan on are null unless the payment has a license.
type paymentJSON struct {
	ID         string               `json:"id"`
	State      license.PaymentState `json:"state"`
	ReceivedAt *time.Time           `json:"received_at"`
	Reference  *string              `json:"reference"`
	Renews     bool                 `json:"renews"`
	Plan       *string              `json:"plan"`
	Email      *string              `json:"email"`
	Name       *string              `json:"name"`
	PaidUntil  *time.Time           `json:"paid_until"`
	PaidAt     *time.Time           `json:"paid_at"`
	Quantity   *int                 `json:"quantity"`
}

func newPaymentJSON(r license.PaymentRecord) paymentJSON {
	shown := paymentJSON{ID: r.ID, State: r.State, ReceivedAt: r.ReceivedAt, Reference: wire.OrNull(r.Reference), Renews: r.Renews}
	if bought := r.Purchase; bought != nil {
		shown.Plan = &bought.PlanCode
		shown.Email = &bought.Email
		shown.Name = wire.OrNull(bought.Name)
		shown.PaidUntil = bought.PaidUntil
		shown.PaidAt = bought.PaidAt
		shown.Quantity = &bought.Quantity
	}
	return shown
}

// replyPayment answers with a payment and its license.
func replyPayment(w http.ResponseWriter, receipt license.PaymentReceipt, err error) error {
	if err != nil {
		return err
	}
	shown := struct {
		paymentJSON
		License *wire.License `json:"license"`
	}{paymentJSON: newPaymentJSON(receipt.Payment)}
	if receipt.License != nil {
		shown.License = new(wire.NewLicense(*receipt.License))
	}
	if receipt.New {
		return reply(w, http.StatusCreated, shown)
	}
	return reply(w, http.StatusOK, shown)
}

func (s *Server) createPayment(w http.ResponseWriter, r *http.Request, c auth.Caller) error {
	payment, err := decode[license.Payment](r)
	if err != nil {
		return err
	}
	receipt, err := change(s, w, r, c, func(licenses license.Service, req idempotency.Request) (license.PaymentOutcome, error) {
		return licenses.Pay(r.Context(), req, payment)
	})
	return replyPayment(w, receipt, err)
}

func (s *Server) refundPayment(w http.ResponseWriter, r *http.Request, c auth.Caller) error {
	receipt, err := change(s, w, r, c, func(licenses license.Service, req idempotency.Request) (license.PaymentOutcome, error) {
		return licenses.MarkPayment(r.Context(), req, param(r, "payment"), license.PaymentRefunded)
	})
	return replyPayment(w, receipt, err)
}

func (s *Server) listPayments(w http.ResponseWriter, r *http.Request, c auth.Caller) error {
	params := queryOf(r)
	after := params.cursor()
	perPage := params.perPage()
	if err := params.check(); err != nil {
		return err
	}
	licenses, err := s.Licenses(c.Consumer)
	if err != nil {
		return err
	}
	page, err := licenses.Payments(r.Context(), param(r, "license"), after, perPage)
	if err != nil {
		return err
	}
	return replyList(w, page.Items, newPaymentJSON, standbyMeta{newCursorMeta(page.Next, perPage), staleness(w)})
}
