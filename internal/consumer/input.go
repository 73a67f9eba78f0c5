package consumer

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"keyward/internal/fault"
	"keyward/internal/field"
)

const (
	defaultRateLimit = 600
	maxRateLimit     = 100_000_000
)

// Input is the fields of a consumer, as an admin gave them.
type Input struct {
	Name        field.Optional[string]
	Provider    field.Optional[ProviderInput]
	Abilities   field.Optional[[]string]
	RateLimit   field.Optional[int]
	MaxLicenses field.Optional[*int]
	MailFrom    field.Optional[string]
	Active      field.Optional[bool]
	// IfMatch makes an update fail unless the consumer is still as it was read.
	IfMatch field.Precondition
}

// apply checks the input and returns c with its fields replaced.
func (s *Service) apply(c Consumer, in Input) (Consumer, error) {
	faults := fault.Fields{}
	var err error
	c.Name, err = field.Name(in.Name.Or(c.Name))
	faults.Check("name", err)
	if in.Provider.Set {
		c.Account = s.account(c, in.Provider.Value, faults)
	}
	if in.Abilities.Set {
		c.Abilities = parseAbilities(in.Abilities.Value, faults)
	}
	c.RateLimit = in.RateLimit.Or(c.RateLimit)
	if c.RateLimit < 1 || c.RateLimit > maxRateLimit {
		faults.Add("rate_limit_per_minute", "must be from 1 to 100000000")
	}
	c.Active = in.Active.Or(c.Active)
	c.MaxLicenses = in.MaxLicenses.Or(c.MaxLicenses)
	switch {
	case c.MaxLicenses == nil:
	case *c.MaxLicenses < 0 || *c.MaxLicenses > math.MaxInt32:
		faults.Add("max_licenses", "must be from 0 to 2147483647, or null for no cap")
	case c.Account.Provider == Local && in.MaxLicenses.Set:
		faults.Add("max_licenses", "is only for an outside provider, which bills for each license")
	case c.Account.Provider == Local:
		c.MaxLicenses = nil
	}
	c.MailFrom = mailFrom(c, in.MailFrom, faults)
	return c, faults.Err()
}

// mailFrom returns the sender that c is to have. A consumer loses its sender when it leaves the built-in provider.
func mailFrom(c Consumer, typed field.Optional[string], faults fault.Fields) string {
	sender := field.Trim(typed.Or(c.MailFrom))
	switch {
	case sender == "":
		return ""
	case c.Account.Provider != Local:
		faults.AddIf(typed.Set, "mail_from", "is only for the built-in provider")
		return ""
	case !typed.Set:
		return sender
	}
	sender, err := field.Sender(sender)
	faults.Check("mail_from", err)
	return sender
}

func parseAbilities(typed []string, faults fault.Fields) Abilities {
	var asked Abilities
	for _, s := range typed {
		a := Ability(strings.ToLower(field.Trim(s)))
		if !AllAbilities().Has(a) {
			faults.Add("abilities", fmt.Sprintf("%.40q is not one of %v", s, AllAbilities()))
			break
		}
		asked = append(asked, a)
	}
	return slices.DeleteFunc(AllAbilities(), func(a Ability) bool { return !asked.Has(a) })
}

// TokenInput is the fields of a new token. All may be left out.
type TokenInput struct {
	Name      field.Optional[string]
	Abilities field.Optional[[]string]
	ExpiresAt *time.Time
}

func (in TokenInput) check() (Token, error) {
	faults := fault.Fields{}
	name, err := field.Name(in.Name.Or("default"))
	faults.Check("name", err)
	t := Token{Name: name, ExpiresAt: in.ExpiresAt}
	if in.Abilities.Set {
		t.Abilities = parseAbilities(in.Abilities.Value, faults)
	}
	if t.ExpiresAt != nil && !t.ExpiresAt.After(time.Now()) {
		faults.Add("expires_at", "must be in the future")
	}
	return t, faults.Err()
}
