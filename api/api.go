// Package api holds the OpenAPI description of Keyward's HTTP interface.
package api

import _ "embed"

// Spec is openapi.yaml. Callers must not change it.
//
//go:embed openapi.yaml
var Spec []byte
