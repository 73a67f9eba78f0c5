package api_test

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"

	"keyward/api"
)

// YAML 1.2 has no merge keys, so Swagger UI and other tools take one for a member named <<.
func TestTheDescriptionHasNoMergeKeys(t *testing.T) {
	t.Parallel()
	assert.Empty(t, regexp.MustCompile(`.*<<\s*:.*`).FindAllString(string(api.Spec), -1))
}

// Swagger UI puts a body in single quotes, where a shell expands nothing.
func TestTheDescriptionHasNoShellVariables(t *testing.T) {
	t.Parallel()
	assert.Empty(t, regexp.MustCompile(`\$\{?[A-Z][A-Z_]+`).FindAllString(string(api.Spec), -1))
}
