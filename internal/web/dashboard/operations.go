package dashboard

import (
	"net/http"

	"github.com/go-chi/chi/v5"

	"keyward/internal/provider/operation"
)

func (d dashboard) listOperations(w http.ResponseWriter, r *http.Request) (err error) {
	q := operation.Query{ConsumerID: filter(r, "consumer_id"), Status: filter(r, "status"), Limit: perPage}
	if q.After, err = after(r); err != nil {
		return err
	}
	page, err := d.Journal.List(r.Context(), q)
	if err != nil {
		return err
	}
	rows, err := withNames(d, r, page, func(op operation.Operation) []string { return []string{op.ConsumerID} })
	if err != nil {
		return err
	}
	return render(w, r, http.StatusOK, "operations", "Operations", rows)
}

func (d dashboard) settle(w http.ResponseWriter, r *http.Request) error {
	ruling := operation.Ruling{Status: posted(r, "status"), Key: posted(r, "key"), Force: posted(r, "force") != ""}
	_, err := d.Journal.Settle(r.Context(), chi.URLParam(r, "id"), ruling)
	return done(w, r, "/operations?status="+operation.Unresolved, err)
}
