package httpapi

import (
	"time"

	"keyward/internal/license"
	"keyward/internal/web/wire"
)

// verdictJSON is shown to whoever has the key, so it leaves out the vendor's private fields, such as the
// name and the metadata.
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
		j.Status = &t.Status
		j.ExpiresAt = t.ExpiresAt
		j.InGrace = t.InGrace
		j.GraceUntil = t.GraceUntil()
		j.Entitlements = t.Effective().Entitlements
		j.allowanceJSON = newAllowanceJSON(a.KeyMatch)
	}
	return j
}

func newAllowanceJSON(m license.KeyMatch) allowanceJSON {
	plan := m.Terms.Follows()
	return allowanceJSON{
		Plan:         wire.OrNull(plan.Code),
		Product:      wire.OrNull(plan.Product),
		UpdatesUntil: m.Terms.UpdatesUntil,
		Seats:        &seatsJSON{Used: m.SeatsUsed, Limit: m.Terms.SeatLimit()},
		Meters:       m.Readings(),
	}
}
