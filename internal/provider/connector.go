package provider

import "keyward/internal/license"

// Connector makes the drivers of one outside provider.
type Connector interface {
	// Check returns an admin's configuration of an account, normalised. Its error names the field at fault,
	// such as provider.account. It makes no call.
	Check(access license.Access) (license.Access, error)
	// Connect returns the driver for an account whose access has passed Check. The driver sends every
	// request through guard, under accountID.
	Connect(guard *Guard, accountID string, access license.Access) license.Driver
}
