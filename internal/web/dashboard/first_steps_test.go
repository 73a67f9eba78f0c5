package dashboard_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/testkit/apptest"
)

func TestANewVendorsHomeLeadsToAnUnlockedProgram(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	vendor := c.Local()
	v, base := signedInWith(t, c, vendor.Token), "/consumers/"+vendor.ID
	step := func(id string) page {
		return v.get(t, v.below(v.get(t, base+"/home").find(id+" .button").AttrOr("href", "")))
	}
	assert.Zero(t, v.get(t, base+"/home").find("figure, .badge.good").Length())

	v.submit(t, step("#step-plan"), "/new-plan", "name", "Pro", "code", "pro", "product", `Ann's "<Editor>"`, "max_activations", "1", "seat_by", "domain")
	issued := v.submit(t, step("#step-key"), "/issue", "name", "My test", "plan", "pro", "domains", "shop.example.org")
	key := v.submit(t, issued, "/reveal").text(".secret")
	home := v.get(t, base+"/home")
	assert.Equal(t, 2, home.find(".badge.good").Length())
	assert.Equal(t, "Unlocked\n", runGo(t, home.find("#go").Text(), key))

	vendor.Create(t, `{"name": "A customer", "plan": "pro"}`)
	assert.Zero(t, v.get(t, base+"/home").find(".snippet").Length())
	assert.Contains(t, v.get(t, base+"/first-steps").text("#php"), `product: 'Ann\'s "<Editor>"'`)
}

// runGo builds a program against the Go client library, runs it in an empty directory, and returns its output.
func runGo(t *testing.T, source, argument string) string {
	t.Helper()
	dir := t.TempDir()
	file, program := filepath.Join(dir, "main.go"), filepath.Join(dir, "app")
	require.NoError(t, os.WriteFile(file, []byte(source), 0o600))
	out, err := exec.CommandContext(t.Context(), "go", "-C", "../../../clients/go", "build", "-o", program, file).CombinedOutput()
	require.NoError(t, err, string(out))
	run := exec.CommandContext(t.Context(), program, argument)
	run.Dir = dir
	out, err = run.CombinedOutput()
	require.NoError(t, err, string(out))
	return string(out)
}
