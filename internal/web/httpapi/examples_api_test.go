package httpapi_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/api/apitest"
	"keyward/internal/testkit/apptest"
)

func TestTheReferencesExamplesWorkInSequence(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	vendor := c.Local()
	creates := apitest.Examples("createLicense")
	made := vendor.Create(t, creates[0].Body)
	c.Statamic().Create(t, creates[1].Body)
	fill := strings.NewReplacer("$KEYWARD_CONSUMER", vendor.ID, "{license}", made.ID, "{plan}", "pro").Replace

	for id := range strings.FieldsSeq(`updateLicense suspendLicense reinstateLicense renewLicense useMeter createPlan updatePlan
		importActivation importLicenses activate validate getCertificate heartbeat deactivate startTrial`) {
		examples := apitest.Examples(id)
		require.NotEmpty(t, examples, id)
		for _, e := range examples {
			answer := vendor.Do(e.Method, fill(e.Path), fill(e.Body))
			require.Less(t, answer.Status, http.StatusMultipleChoices, "%s: %s", id, answer.Body)
			assert.NotContains(t, string(answer.Body), `"valid":false`, id)
		}
	}
}
