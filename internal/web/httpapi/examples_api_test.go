package httpapi_test

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/api/apitest"
	"keyward/internal/testkit/apptest"
)

func TestTheReferencesExamplesWorkInOrder(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t, "SMTP_URL="+apptest.Mailbox(t).URL())
	vendor := c.Mailer()
	excepted := regexp.MustCompile(`^DELETE|/rotate|/stripe|/inventory`)
	var made apptest.License
	for _, e := range apitest.Examples() {
		if e.OperationID == "listOperations" {
			break
		}
		if excepted.MatchString(e.Method + " " + e.Path) {
			continue
		}
		fill := strings.NewReplacer("YOUR_CONSUMER_ID", vendor.ID, "YOUR_LICENSE_ID", made.ID).Replace
		answer := vendor.Do(e.Method, fill(e.Path), fill(e.Body))
		assert.Less(t, answer.Status, http.StatusMultipleChoices, "%s: %s", e.OperationID, answer.Body)
		assert.NotContains(t, string(answer.Body), `"valid":false`, e.OperationID)
		if e.OperationID == "createLicense" {
			made = apptest.Data[apptest.License](t, answer)
		}
	}
	require.Equal(t, 1, c.Count(t, "activations WHERE fingerprint = 'machine-7f3a'"), "the trial's seat is the one that is left")
}
