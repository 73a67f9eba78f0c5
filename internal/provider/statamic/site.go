package statamic

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"keyward/internal/fault"
	"keyward/internal/license"
)

// lenient keeps one badly encoded name from hiding a whole account.
var lenient = jsontext.AllowInvalidUTF8(true)

type site struct {
	Name      string   `json:"name"`
	Key       string   `json:"key"`
	Domains   []string `json:"domains"`
	CreatedAt string   `json:"created_at"`
}

func (s site) license() (license.License, error) {
	if s.Key == "" {
		return license.License{}, errors.New("a site has no key")
	}
	return license.License{
		ID: license.DeriveID(s.Key), Key: s.Key, Name: s.Name, CreatedAt: s.created(),
		Domains: slices.DeleteFunc(s.Domains, func(d string) bool { return d == "" }),
	}, nil
}

// created reads the documented form, which has no zone, or Laravel's default. A
// site with neither, or with a year that JSON and cursors cannot spell, is still
// a site, and sorts last.
func (s site) created() time.Time {
	for _, layout := range []string{time.DateTime, time.RFC3339} {
		if at, err := time.Parse(layout, s.CreatedAt); err == nil && at.UTC().Year() >= 1 && at.UTC().Year() <= 9999 {
			return at.UTC()
		}
	}
	return time.Time{}
}

// siteFields is the body of a write. The API takes domain or domains, not both.
type siteFields struct {
	Name    string   `json:"name,omitempty"`
	Domain  string   `json:"domain,omitempty"`
	Domains []string `json:"domains,omitempty"`
}

// newSiteFields never changes a site by domain: nothing says that it replaces the others.
func newSiteFields(method string, c license.Change) siteFields {
	if method == http.MethodPost && len(c.Domains.Value) == 1 {
		return siteFields{Name: c.Name.Value, Domain: c.Domains.Value[0]}
	}
	return siteFields{Name: c.Name.Value, Domains: c.Domains.Value}
}

// refusal reads a 4xx answer, whose body is assumed to be Laravel's.
func (d *driver) refusal(method string, to *url.URL, status int, body io.Reader) error {
	aboutOneSite := method == http.MethodPatch || method == http.MethodDelete
	switch {
	case status == http.StatusNotFound && aboutOneSite:
		return license.ErrNotFound
	case status == http.StatusUnauthorized:
		return errCredential
	}
	var answer struct {
		Message string       `json:"message"`
		Errors  fault.Fields `json:"errors"`
	}
	if err := json.UnmarshalRead(io.LimitReader(body, 64<<10), &answer, lenient); err != nil {
		return fmt.Errorf("read the refusal: %w", err)
	}
	switch {
	case status == http.StatusForbidden:
		return errCredential
	case method == http.MethodGet || status == http.StatusNotFound:
		return fault.New(fault.ProviderError, "statamic answered %d", status)
	}

	// Statamic's messages may repeat the key, and ours are logged and stored.
	secrets := []string{d.token, "[token]", "\x00", ""}
	if aboutOneSite {
		secrets = append(secrets, path.Base(to.Path), "[key]")
	}
	redact := strings.NewReplacer(secrets...).Replace
	rejected := fault.New(fault.ProviderRejected, "statamic refused the request with %d: %.500s", status, redact(answer.Message))
	rejected.Fields = fault.Fields{}
	for name, messages := range answer.Errors {
		for _, message := range messages {
			rejected.Fields.Add(redact(name), redact(message))
		}
	}
	return rejected
}

var errCredential = fault.New(fault.ProviderAuthFailed, "statamic rejected this consumer's provider token; an admin can replace it")
