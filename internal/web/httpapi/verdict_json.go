package httpapi

import (
	"time"

	"keyward/internal/license"
	"keyward/internal/web/wire"
)

// verdictJSON is shown to whoever has the key, so it has nothing of the vendor's own.
type verdictJSON struct {
	Valid        bool                 `json:"valid"`
	Code         license.Verdict      `json:"code"`
	LicenseID    *string              `json:"license_id"`
	Status       *license.Status      `json:"status"`
	ExpiresAt    *time.Time           `json:"expires_at"`
	InGrace      bool                 `json:"in_grace"`
	GraceUntil   *time.Time           `json:"grace_until"`
	Entitlements license.Entitlements `json:"entitlements"`
	allowanceJSON
}

// allowanceJSON is in a verdict, and in the answer to an activation.
type allowanceJSON struct {
	Plan         *string                    `json:"plan"`
	Product      *string                    `json:"product"`
	UpdatesUntil *time.Time                 `json:"updates_until"`
	Seats        *seatsJSON                 `json:"seats"`
	Meters       map[string]license.Reading `json:"meters"`
}

type seatsJSON struct {
	Used  int  `json:"used"`
	Limit *int `json:"limit"`
}

func newVerdictJSON(a license.Answer) verdictJSON {
	j := verdictJSON{Valid: a.Verdict == license.VerdictValid, Code: a.Verdict, LicenseID: wire.OrNull(a.ID)}
	if t := a.Terms; t != nil {
		j.Status, j.ExpiresAt, j.InGrace, j.GraceUntil = &t.Status, t.ExpiresAt, t.InGrace, t.GraceUntil()
		j.Entitlements, j.allowanceJSON = t.Effective().Entitlements, newAllowanceJSON(a.KeyMatch)
	}
	return j
}

func newAllowanceJSON(m license.KeyMatch) allowanceJSON {
	t, plan := m.Terms, m.Terms.Follows()
	return allowanceJSON{wire.OrNull(plan.Code), wire.OrNull(plan.Product), t.UpdatesUntil, &seatsJSON{m.SeatsUsed, t.SeatLimit()}, m.Readings()}
}
