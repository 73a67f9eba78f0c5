package keygensim

import (
	"cmp"
	"time"
)

// Machine is one activation of a license.
type Machine struct {
	ID          string
	License     string // its id
	Fingerprint string
	Name        string
	Hostname    string
	Created     time.Time
	// LastHeartbeat is zero if the machine has sent none.
	LastHeartbeat time.Time
}

// AddMachines stores machines, and returns them as stored. It does not start a license's term.
func (a *Account) AddMachines(machines ...Machine) []Machine {
	return add(a, &a.Data.Machines, machines)
}

func (m Machine) position() position { return position{m.Created, m.ID} }

func (m Machine) filled() Machine {
	identify(&m.ID, &m.Created)
	return m
}

type machineAttributes struct {
	Fingerprint     string    `json:"fingerprint"`
	Name            *string   `json:"name"`
	Hostname        *string   `json:"hostname"`
	LastHeartbeat   timestamp `json:"lastHeartbeat"`
	HeartbeatStatus string    `json:"heartbeatStatus"`
	Created         timestamp `json:"created"`
}

func (m Machine) resource(a *Account) resource {
	l, _ := a.Data.Licenses.get(m.License)
	p, _ := a.Data.Policies.get(l.Policy)
	return resource{
		ID: m.ID, Type: "machines",
		Attributes: machineAttributes{
			Fingerprint:     m.Fingerprint,
			Name:            orNull(m.Name),
			Hostname:        orNull(m.Hostname),
			LastHeartbeat:   timestamp(m.LastHeartbeat),
			HeartbeatStatus: m.heartbeatStatus(p),
			Created:         timestamp(m.Created),
		},
		Relationships: map[string]relationship{
			"account": related("accounts", a.ID),
			"product": related("products", p.Product),
			"license": related("licenses", m.License),
		},
	}
}

// heartbeatStatus counts from the machine's creation if its policy requires a heartbeat and it has sent none.
func (m Machine) heartbeatStatus(p Policy) string {
	started := !m.LastHeartbeat.IsZero()
	silent := time.Since(cmp.Or(m.LastHeartbeat, m.Created)) > cmp.Or(p.HeartbeatDuration, 10*time.Minute)
	switch {
	case silent && (started || p.RequireHeartbeat):
		return "DEAD"
	case started:
		return "ALIVE"
	default:
		return "NOT_STARTED"
	}
}

// countMachines needs no scan for each license, so that a large account can be listed.
func (a *Account) countMachines(l License) int {
	if a.machineCounts == nil {
		a.machineCounts = map[string]int{}
		for _, m := range a.Data.Machines.Rows {
			a.machineCounts[m.License]++
		}
	}
	return a.machineCounts[l.ID]
}

func (a *Account) machinesOf(l License) *table[Machine] {
	return a.Data.Machines.where(func(m Machine) bool { return m.License == l.ID })
}

func listMachines(c call) reply { return list(c, &c.account.Data.Machines) }

func listMachinesOf(c call, l License) reply { return list(c, c.account.machinesOf(l)) }
