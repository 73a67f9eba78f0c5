package dashboard_test

import (
	"bytes"
	"io"
	"mime/multipart"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/provider/keygensim"
	"keyward/internal/testkit/apptest"
)

// upload returns the answer to a file, which leads to its preview.
func (v visitor) upload(t *testing.T, base, content string) page {
	t.Helper()
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	file, err := form.CreateFormFile("file", "licenses.csv")
	require.NoError(t, err)
	_, err = io.WriteString(file, content)
	require.NoError(t, err)
	require.NoError(t, form.Close())
	req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, v.root+base+"/files/upload", &body)
	require.NoError(t, err)
	req.Header.Set("Content-Type", form.FormDataContentType())
	return v.exchange(t, req)
}

func TestAFileIsPreviewedImportedAndExported(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop := c.Local()
	v, base := signedInWith(t, c, shop.Token), "/consumers/"+shop.ID
	assert.Contains(t, v.upload(t, base, "").text(".error"), "not empty")

	kept := v.upload(t, base, "License Key;Expires;Status\r\nAAAA-1111;03/04/2041;active\r\nBBBB-2222;;maybe\r\n")
	assert.Contains(t, v.follow(t, kept).text("[role=alert]"), "the option Date order")
	preview := v.get(t, v.below(kept.location)+"?date_order=dmy")
	assert.Contains(t, preview.text("main"), "1 license would be created, 0 already there, 1 row would fail")
	assert.Contains(t, preview.text("#failures"), "Row 3")
	assert.Empty(t, shop.Licenses(t))

	after := v.submit(t, preview, v.below(kept.location))
	assert.Equal(t, "1 license created, 0 already there, 1 row failed.", after.text("[role=status]"))
	assert.Contains(t, after.text("#failures"), "Row 3")
	assert.Regexp(t, "AAAA-1111.*2041-04-04T00:00:00Z", v.get(t, base+"/files/export?format=csv").html)

	other := c.Local()
	elsewhere := "/consumers/" + other.ID + v.below(kept.location)[len(base):]
	assert.Equal(t, http.StatusNotFound, signedInWith(t, c, other.Token).get(t, elsewhere).status)
}

func TestImportUsesTheAnswersAndTheOptionsOnTheScreen(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop := c.Local()
	shop.Post("/api/plans", `{"code": "pro", "name": "Pro", "max_activations": 2}`).Is(t, http.StatusCreated)
	v := signedInWith(t, c, shop.Token)
	base := "/consumers/" + shop.ID

	path := v.below(v.upload(t, base, "Serial,Good Till,Machines\nAAAA-1111,2041-04-03,Unlimited\nBBBB-2222,,1\n").location)
	asked := v.get(t, path)
	assert.Equal(t, 2, asked.find("select[name=map]").Length())
	assert.Equal(t, "Nothing was stored.", v.submit(t, asked, path).text("[role=status]"))

	preview := v.get(t, path+"?map=Good+Till%3Dexpires_at&map=Machines%3Dmax_activations&map=")
	v.submit(t, preview, path, "plan", "pro", "zone", "Europe/Berlin")
	assert.Regexp(t, "AAAA-1111.*,pro,.*2041-04-03T22:00:00Z", v.get(t, base+"/files/export?format=csv").html)

	var pages strings.Builder
	for _, l := range shop.Licenses(t) {
		pages.WriteString(v.get(t, base+"/licenses/"+l.ID).html)
	}
	assert.Contains(t, pages.String(), "seats (unlimited, where the plan has 2)")
	assert.NotContains(t, pages.String(), "2147483647")
}

func TestTheFormForALicenseTakesUnlimitedSeats(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop := c.Local()
	shop.Post("/api/plans", `{"code": "pro", "name": "Pro", "max_activations": 2}`).Is(t, http.StatusCreated)
	edit := "/consumers/" + shop.ID + "/licenses/" + shop.Create(t, `{"name": "Shop", "plan": "pro", "max_activations": 5}`).ID + "/edit"
	v := signedInWith(t, c, shop.Token)

	v.confirm(t, v.submit(t, v.get(t, edit), "/edit", "max_activations", "Unlimited"))
	assert.Equal(t, 1, c.Count(t, "licenses WHERE unlimited_activations AND max_activations IS NULL"))
	assert.Equal(t, "unlimited", v.get(t, edit).find("[name=max_activations]").AttrOr("value", ""))
}

func TestAPreviewSaysWhatKeygenHadThatDoesNotCarryOver(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	old := c.Keygen()
	old.Sim.Add(keygensim.License{Policy: old.Policy.ID, Limits: keygensim.Limits{MaxCores: 8}})
	there := signedInWith(t, c, old.Token)
	assert.NotContains(t, there.get(t, "/consumers/"+old.ID+"/files").text("main"), "CSV")
	export := there.get(t, "/consumers/"+old.ID+"/files/export").html

	shop := c.Local()
	v := signedInWith(t, c, shop.Token)
	preview := v.follow(t, v.upload(t, "/consumers/"+shop.ID, export))
	assert.Contains(t, preview.text("main"), "1 license would be created")
	assert.Contains(t, preview.text("#caveats"), "no limit on cores")
}
