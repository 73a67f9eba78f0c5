// Package keygen drives Keygen's API, where a policy is a plan and a machine is a seat.
// docs/keygen.md says what is relied on. Nothing here has been tried against the live service.
package keygen

import (
	"net/url"
	"regexp"
	"strings"

	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/license"
	"keyward/internal/provider"
)

// Name is how consumers choose this provider.
const Name = "keygen"

// connector is a provider.Connector for Keygen's API at one address.
type connector struct{ base *url.URL }

// At returns the connector for the API at base, which ends in /v1.
func At(base *url.URL) provider.Connector { return connector{base: base} }

// accountForm matches an account's id or slug, both of which are safe in a URL's path.
var accountForm = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,254}$`)

// Check implements provider.Connector.
func (connector) Check(access license.Access) (license.Access, error) {
	access.Account = strings.ToLower(field.Trim(access.Account))
	switch {
	case access.Account == "":
		return access, fault.Invalid("provider.account", "is required by keygen: the id or the slug of the account")
	case !accountForm.MatchString(access.Account):
		return access, fault.Invalid("provider.account", "must be only the id or the slug of the account, such as acme, and not a URL or a name")
	}
	return access, nil
}

// Connect implements provider.Connector.
func (c connector) Connect(guard *provider.Guard, accountID string, access license.Access) license.Driver {
	return &driver{guard: guard, accountID: accountID, base: c.base.JoinPath("accounts", access.Account).String(), token: access.Token}
}
