package keygensim

import (
	"cmp"
	"net/http"
	"time"
)

// Policy is a way of selling. A limit of zero is no limit.
type Policy struct {
	ID      string
	Name    string
	Product string // its id
	Created time.Time

	// Duration is zero if licenses do not expire.
	Duration time.Duration
	// ExpirationBasis is FROM_CREATION by default. With FROM_FIRST_ACTIVATION and the like, a license has
	// no expiry until then.
	ExpirationBasis string
	// ExpirationStrategy is RESTRICT_ACCESS by default.
	ExpirationStrategy string
	// OverageStrategy is NO_OVERAGE by default.
	OverageStrategy string

	// Floating allows a license more than one machine. Without it MaxMachines is always 1.
	Floating          bool
	Strict            bool
	RequireHeartbeat  bool
	HeartbeatDuration time.Duration
	Limits
	// Entitlements are the codes of some of the account's entitlements.
	Entitlements []string
}

// Limits are what a policy allows each license, or what a license has in place of its policy's.
type Limits struct {
	MaxMachines, MaxUses, MaxProcesses, MaxUsers, MaxCores, MaxMemory, MaxDisk int
}

const fromCreation = "FROM_CREATION"

// AddPolicy stores a policy, or replaces the one with the same id, and returns it as stored.
func (a *Account) AddPolicy(p Policy) Policy { return add(a, &a.Data.Policies, []Policy{p})[0] }

// Policies returns the account's policies, oldest first.
func (a *Account) Policies() []Policy { return all(a, &a.Data.Policies) }

func (p Policy) position() position { return position{p.Created, p.ID} }

func (p Policy) filled() Policy {
	identify(&p.ID, &p.Created)
	p.ExpirationBasis = cmp.Or(p.ExpirationBasis, fromCreation)
	p.ExpirationStrategy = cmp.Or(p.ExpirationStrategy, "RESTRICT_ACCESS")
	p.OverageStrategy = cmp.Or(p.OverageStrategy, "NO_OVERAGE")
	if !p.Floating {
		p.MaxMachines = 1
	}
	return p
}

type policyAttributes struct {
	Name               string `json:"name"`
	Duration           *int64 `json:"duration"`
	ExpirationBasis    string `json:"expirationBasis"`
	ExpirationStrategy string `json:"expirationStrategy"`
	OverageStrategy    string `json:"overageStrategy"`
	Floating           bool   `json:"floating"`
	Strict             bool   `json:"strict"`
	RequireHeartbeat   bool   `json:"requireHeartbeat"`
	HeartbeatDuration  *int64 `json:"heartbeatDuration"`
	limitAttributes
	Created timestamp `json:"created"`
}

type limitAttributes struct {
	MaxMachines  *int `json:"maxMachines"`
	MaxUses      *int `json:"maxUses"`
	MaxProcesses *int `json:"maxProcesses"`
	MaxUsers     *int `json:"maxUsers"`
	MaxCores     *int `json:"maxCores"`
	MaxMemory    *int `json:"maxMemory"`
	MaxDisk      *int `json:"maxDisk"`
}

// over returns the limits as the API shows them, with those of base in place of any that l lacks.
func (l Limits) over(base Limits) limitAttributes {
	return limitAttributes{
		MaxMachines:  orNull(cmp.Or(l.MaxMachines, base.MaxMachines)),
		MaxUses:      orNull(cmp.Or(l.MaxUses, base.MaxUses)),
		MaxProcesses: orNull(cmp.Or(l.MaxProcesses, base.MaxProcesses)),
		MaxUsers:     orNull(cmp.Or(l.MaxUsers, base.MaxUsers)),
		MaxCores:     orNull(cmp.Or(l.MaxCores, base.MaxCores)),
		MaxMemory:    orNull(cmp.Or(l.MaxMemory, base.MaxMemory)),
		MaxDisk:      orNull(cmp.Or(l.MaxDisk, base.MaxDisk)),
	}
}

func (p Policy) resource(a *Account) resource {
	return resource{
		ID: p.ID, Type: "policies",
		Attributes: policyAttributes{
			Name:               p.Name,
			Duration:           orNull(int64(p.Duration.Seconds())),
			ExpirationBasis:    p.ExpirationBasis,
			ExpirationStrategy: p.ExpirationStrategy,
			OverageStrategy:    p.OverageStrategy,
			Floating:           p.Floating,
			Strict:             p.Strict,
			RequireHeartbeat:   p.RequireHeartbeat,
			HeartbeatDuration:  orNull(int64(p.HeartbeatDuration.Seconds())),
			limitAttributes:    p.over(Limits{}),
			Created:            timestamp(p.Created),
		},
		Relationships: map[string]relationship{"account": related("accounts", a.ID), "product": related("products", p.Product)},
	}
}

func listPolicies(c call) reply { return list(c, &c.account.Data.Policies) }

func showPolicy(c call) reply {
	p, ok := c.account.Data.Policies.get(c.id)
	if !ok {
		return notFound("policy", c.id)
	}
	return one(http.StatusOK, c.account, p)
}
