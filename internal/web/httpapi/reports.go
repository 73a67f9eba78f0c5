package httpapi

import (
	"net/http"
	"time"

	"keyward/internal/consumer"
	"keyward/internal/consumer/auth"
	"keyward/internal/license"
	"keyward/internal/provider/drift"
)

type dayJSON struct {
	Date  string `json:"date"`
	Count int    `json:"count"`
	Peak  int    `json:"peak"`
}

func newDayJSON(d drift.Day) dayJSON {
	return dayJSON{Date: d.Date.Format(time.DateOnly), Count: d.Count, Peak: d.Peak}
}

func (s *Server) listInventory(w http.ResponseWriter, r *http.Request, c auth.Caller) error {
	params := queryOf(r)
	from := params.date("from")
	to := params.date("to")
	if err := params.check(); err != nil {
		return err
	}
	if c.Consumer.Account.Provider == consumer.Local {
		return license.ErrOnlyOutside
	}
	days, err := s.Reports.Inventory(r.Context(), c.Consumer.ID, from, to)
	if err != nil {
		return err
	}
	return reply(w, http.StatusOK, each(days, newDayJSON))
}

type duplicateJSON struct {
	Domain  string         `json:"domain"`
	Holders []drift.Holder `json:"licenses"`
}

func (s *Server) listDuplicates(w http.ResponseWriter, r *http.Request, _ auth.Caller) error {
	params := queryOf(r)
	after := params.cursor()
	perPage := params.perPage()
	if err := params.check(); err != nil {
		return err
	}
	page, err := s.Reports.Duplicates(r.Context(), after, perPage)
	if err != nil {
		return err
	}
	return replyList(w, page.Items, func(d drift.Duplicate) duplicateJSON { return duplicateJSON(d) }, newCursorMeta(page.Next, perPage))
}
