package keyward

import (
	"net/http"
	"time"
)

// AnyProduct is the Options.Product of software that accepts every license of its vendor.
const AnyProduct = "*"

// Options describe the product and this installation of it.
type Options struct {
	// URL is the address of the Keyward server. An air-gapped product can leave it empty.
	URL string
	// Consumer is the vendor's consumer id.
	Consumer string
	// PublicKeys is the content of the server's /.well-known/jwks.json?consumer=ID. Build it into
	// the product.
	PublicKeys []byte
	// Product is the product that the license's plan must name, or AnyProduct. It is required.
	Product string
	// Store keeps the key and the certificate between runs.
	Store Store

	// Fingerprint and Domain identify the installation. Label is the name under which the vendor
	// sees it.
	Fingerprint, Domain, Label string
	// ReleasedAt is the date of this build. It is checked if it is set.
	ReleasedAt time.Time

	// HTTPClient defaults to one that waits 10 seconds and follows no redirect.
	HTTPClient *http.Client
	// Now defaults to time.Now.
	Now func() time.Time
}

// requestedProduct returns the product to name in a request, or "" for any.
func (o Options) requestedProduct() string {
	if o.Product == AnyProduct {
		return ""
	}
	return o.Product
}

// build identifies this build of the product in the saved state.
func (o Options) build() string { return o.Product + "@" + o.ReleasedAt.UTC().Format(time.RFC3339) }
