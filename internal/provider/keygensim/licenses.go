package keygensim

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"
)

// License is one license. A limit of zero follows the policy.
type License struct {
	ID     string
	Key    string
	Name   string
	Policy string // its id
	// Expiry is zero if the license never expires, or if its term has not started.
	Expiry    time.Time
	Suspended bool
	// Banned is set if the license's owner is banned.
	Banned bool
	Uses   int
	Limits
	// Entitlements are the codes that the license has besides its policy's.
	Entitlements []string
	Owner        string // a user's id
	// Metadata is shown as it is, so write its keys in lowerCamelCase.
	Metadata map[string]json.RawMessage
	Created  time.Time
}

// Add stores licenses, or replaces those with the same ids. It returns them as stored, with a missing
// id, key or creation time filled in.
func (a *Account) Add(licenses ...License) []License { return add(a, &a.Data.Licenses, licenses) }

// Remove deletes a license and its machines. An unknown id changes nothing.
func (a *Account) Remove(id string) { a.change(func() { a.remove(id) }) }

// Licenses returns the account's licenses, oldest first.
func (a *Account) Licenses() []License { return all(a, &a.Data.Licenses) }

func (a *Account) remove(id string) {
	a.Data.Licenses.remove(id)
	delete(a.machineCounts, id)
	a.Data.Machines = *a.Data.Machines.where(func(m Machine) bool { return m.License != id })
}

func (l License) position() position { return position{l.Created, l.ID} }

func (l License) filled() License {
	identify(&l.ID, &l.Created)
	if l.Key == "" {
		var b [15]byte
		rand.Read(b[:])
		l.Key = fmt.Sprintf("%X-%X-%X-%X-%X-V3", b[:3], b[3:6], b[6:9], b[9:12], b[12:])
	}
	return l
}

func (l License) status() string {
	const day = 24 * time.Hour
	expires := !l.Expiry.IsZero()
	switch {
	case l.Banned:
		return "BANNED"
	case l.Suspended:
		return "SUSPENDED"
	case expires && time.Until(l.Expiry) < 0:
		return "EXPIRED"
	case expires && time.Until(l.Expiry) < 3*day:
		return "EXPIRING"
	case time.Since(l.Created) > 90*day:
		return "INACTIVE"
	default:
		return "ACTIVE"
	}
}

type licenseAttributes struct {
	Name      *string   `json:"name"`
	Key       string    `json:"key"`
	Expiry    timestamp `json:"expiry"`
	Status    string    `json:"status"`
	Uses      int       `json:"uses"`
	Suspended bool      `json:"suspended"`
	Floating  bool      `json:"floating"`
	Strict    bool      `json:"strict"`
	limitAttributes
	Metadata map[string]json.RawMessage `json:"metadata"`
	Created  timestamp                  `json:"created"`
}

func (l License) resource(a *Account) resource {
	policy, _ := a.Data.Policies.get(l.Policy)
	if l.Metadata == nil {
		l.Metadata = map[string]json.RawMessage{}
	}
	return resource{
		ID: l.ID, Type: "licenses",
		Attributes: licenseAttributes{
			Name:            orNull(l.Name),
			Key:             l.Key,
			Expiry:          timestamp(l.Expiry),
			Status:          l.status(),
			Uses:            l.Uses,
			Suspended:       l.Suspended,
			Floating:        policy.Floating,
			Strict:          policy.Strict,
			limitAttributes: l.over(policy.Limits),
			Metadata:        l.Metadata,
			Created:         timestamp(l.Created),
		},
		Relationships: map[string]relationship{
			"account":  related("accounts", a.ID),
			"product":  related("products", policy.Product),
			"policy":   related("policies", l.Policy),
			"machines": {Meta: &count{a.countMachines(l)}},
			"owner":    related("users", l.Owner),
		},
	}
}

// onLicense finds the license that a route names by its id or its key.
func onLicense(handle func(call, License) reply) func(call) reply {
	return func(c call) reply {
		l, ok := c.account.Data.Licenses.get(c.id)
		if !ok {
			l, ok = c.account.withKey(c.id)
		}
		if !ok {
			return notFound("license", c.id)
		}
		return handle(c, l)
	}
}

func (a *Account) withKey(key string) (License, bool) {
	i := slices.IndexFunc(a.Data.Licenses.Rows, func(l License) bool { return l.Key == key })
	if i < 0 {
		return License{}, false
	}
	return a.Data.Licenses.Rows[i], true
}

func listLicenses(c call) reply { return list(c, &c.account.Data.Licenses) }

func showLicense(c call, l License) reply { return one(http.StatusOK, c.account, l) }
