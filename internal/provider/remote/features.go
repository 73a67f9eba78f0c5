package remote

import "keyward/internal/license"

// Features implements license.Provider. It offers what the account's driver has.
func (p Provider) Features() license.Features {
	return license.Features{Fields: []string{"name", "domains"}, Filters: []string{"domain", "production_domain"}}
}
