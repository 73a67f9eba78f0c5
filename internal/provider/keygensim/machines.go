package keygensim

import "time"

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
	Fingerprint   string    `json:"fingerprint"`
	Name          *string   `json:"name"`
	Hostname      *string   `json:"hostname"`
	LastHeartbeat timestamp `json:"lastHeartbeat"`
	Created       timestamp `json:"created"`
}

func (m Machine) resource(a *Account) resource {
	return resource{
		ID: m.ID, Type: "machines",
		Attributes: machineAttributes{
			Fingerprint:   m.Fingerprint,
			Name:          orNull(m.Name),
			Hostname:      orNull(m.Hostname),
			LastHeartbeat: timestamp(m.LastHeartbeat),
			Created:       timestamp(m.Created),
		},
		Relationships: map[string]relationship{"account": related("accounts", a.ID), "license": related("licenses", m.License)},
	}
}

func (a *Account) machinesOf(l License) *table[Machine] {
	return a.Data.Machines.where(func(m Machine) bool { return m.License == l.ID })
}

func listMachines(c call) reply { return list(c, &c.account.Data.Machines) }

func listMachinesOf(c call, l License) reply { return list(c, c.account.machinesOf(l)) }
