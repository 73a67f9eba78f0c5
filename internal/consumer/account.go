package consumer

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/license"
)

const maxProviderToken = 1024

// plainName matches the names of accounts that are safe as a segment of a URL's path.
var plainName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,255}$`)

// Account is a provider, and what its driver needs to reach one account there. Consumers with the same
// account see the same licenses, and share its cache, claims and limits.
type Account struct {
	// ID is no secret, and changes with the token and the Name.
	ID       string
	Provider string
	// Name is the provider's name for the account, or "" if the token alone tells the provider.
	Name   string
	sealed []byte
}

// accountID hashes the token alone if the account has no name. Neither part can hold the space between them.
func accountID(provider string, access license.Access) string {
	sum := sha256.Sum256([]byte(strings.TrimSpace(access.Account + " " + access.Token)))
	return provider + ":" + hex.EncodeToString(sum[:16])
}

func localAccount(consumerID string) Account {
	return Account{ID: accountID(Local, license.Access{Token: consumerID}), Provider: Local}
}

// AccessChecker knows what an account of one outside provider needs.
type AccessChecker interface {
	// Check returns the access normalised. Its error names the field at fault, such as provider.account.
	Check(access license.Access) (license.Access, error)
}

// Providers are the outside providers that a consumer may choose, by name.
type Providers map[string]AccessChecker

// Names returns the providers' names, sorted.
func (p Providers) Names() []string { return slices.Sorted(maps.Keys(p)) }

// ProviderInput chooses an account. Without a name it keeps the provider. While the provider stays, it may
// give only the token or only the account, and keeps the other.
type ProviderInput struct{ Name, Token, Account string }

// Access returns what the consumer's driver needs, with the provider token decrypted.
func (s *Service) Access(c Consumer) (license.Access, error) {
	token, err := s.keys.Open(c.ID, c.Account.sealed)
	if err != nil {
		return license.Access{}, fault.New(fault.ProviderAuthFailed, "the stored provider token is unusable: %s", err)
	}
	return license.Access{Token: string(token), Account: c.Account.Name}, nil
}

// account checks the input, and returns the account that c is to have.
func (s *Service) account(c Consumer, in ProviderInput, faults fault.Fields) Account {
	provider := cmp.Or(strings.ToLower(field.Trim(in.Name)), c.Account.Provider)
	access := license.Access{Token: field.Trim(in.Token), Account: field.Trim(in.Account)}
	if provider == Local {
		faults.AddIf(access.Token != "", "provider.token", "is not used by the local provider")
		faults.AddIf(access.Account != "", "provider.account", "is not used by the local provider")
		return localAccount(c.ID)
	}
	checker, known := s.outside[provider]
	if !known {
		faults.Add("provider.name", "must be one of "+Local+", "+strings.Join(s.outside.Names(), ", "))
		return Account{Provider: provider}
	}
	if provider == c.Account.Provider {
		access = s.withStored(c, access)
	}
	access = checkAccess(provider, checker, access, faults)
	return Account{ID: accountID(provider, access), Provider: provider, Name: access.Account, sealed: s.keys.Seal(c.ID, []byte(access.Token))}
}

// withStored fills in the part that was left out. A token that cannot be decrypted stays empty, so that the
// admin is asked for it.
func (s *Service) withStored(c Consumer, access license.Access) license.Access {
	if access.Token == "" && access.Account != "" {
		if stored, err := s.Access(c); err == nil {
			access.Token = stored.Token
		}
	}
	access.Account = cmp.Or(access.Account, c.Account.Name)
	return access
}

// checkAccess applies the provider's rules, and then those that hold for every provider.
func checkAccess(provider string, checker AccessChecker, typed license.Access, faults fault.Fields) license.Access {
	access, err := checker.Check(typed)
	if err != nil {
		access = typed
		if refusal, ok := errors.AsType[*fault.Error](err); ok && len(refusal.Fields) > 0 {
			maps.Copy(faults, refusal.Fields)
		} else {
			faults.Check("provider", err)
		}
	}
	switch {
	case faults["provider.token"] != nil:
	case access.Token == "":
		faults.Add("provider.token", "is required for "+provider)
	case len(access.Token) > maxProviderToken || !field.Visible(access.Token):
		faults.Add("provider.token", "must be at most 1024 visible ASCII characters, without spaces")
	}
	if faults["provider.account"] == nil && access.Account != "" && !plainName.MatchString(access.Account) {
		faults.Add("provider.account", "must be at most 255 letters, digits, hyphens and underscores")
	}
	return access
}
