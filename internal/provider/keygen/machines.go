package keygen

import (
	"cmp"
	"context"
	"encoding/hex"
	"time"

	"keyward/internal/license"
)

type machineResource struct {
	resource
	Attributes struct {
		Fingerprint   string     `json:"fingerprint"`
		Name          string     `json:"name"`
		Hostname      string     `json:"hostname"`
		Created       time.Time  `json:"created"`
		LastHeartbeat *time.Time `json:"lastHeartbeat"`
	} `json:"attributes"`
	Relationships struct {
		License relationship `json:"license"`
	} `json:"relationships"`
}

func (m machineResource) activation() license.Activation {
	a := m.Attributes
	return license.Activation{
		ID:         "act_" + hex.EncodeToString(m.ID[:]),
		LicenseID:  LicenseID(m.Relationships.License.Data.ID),
		Seat:       license.Seat{Fingerprint: a.Fingerprint, Label: cmp.Or(a.Name, a.Hostname), CreatedAt: a.Created.UTC()},
		LastSeenAt: a.LastHeartbeat,
	}
}

// Seats implements license.SeatDriver.
func (d *driver) Seats(ctx context.Context, h license.Handle) ([]license.Activation, error) {
	path, err := pathOf(h)
	if err != nil {
		return nil, err
	}
	var seats []license.Activation
	_, err = walk(ctx, d, path+"/machines", prompt, func(m machineResource) error {
		seats = append(seats, m.activation())
		return nil
	})
	return seats, err
}
