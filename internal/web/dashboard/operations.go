package dashboard

import (
	"keyward/internal/provider/operation"
)

func (d dashboard) listOperations(v *visit) (err error) {
	q := operation.Query{ConsumerID: v.filter("consumer_id"), Status: v.filter("status"), Limit: perPage}
	if q.After, err = v.after(); err != nil {
		return err
	}
	page, err := d.Journal.List(v.Context(), q)
	if err != nil {
		return err
	}
	rows, err := withNames(d, v, page, func(op operation.Operation) []string { return []string{op.ConsumerID} })
	if err != nil {
		return err
	}
	return render(v, "operations", "Operations", rows)
}

func (d dashboard) settle(v *visit) (outcome, error) {
	ruling := operation.Ruling{Status: v.posted("status"), Key: v.posted("key"), Force: v.posted("force") != ""}
	_, err := d.Journal.Settle(v.Context(), v.param("operation"), ruling)
	return done("/admin"+"/operations?status="+operation.Unresolved, "Done."), err
}
