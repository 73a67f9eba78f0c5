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

// lenient accepts invalid UTF-8. Otherwise one badly encoded name would make the whole account's
// list unreadable.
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

// created parses the creation time, in the documented format (which has no zone) or in Laravel's
// default format. If the time is in neither, or its year is outside what JSON and cursors can
// encode, created returns the zero time. The site is then still listed, and sorts last.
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

// newSiteFields builds the body of a write. It uses the domain field only to create a site. An
// update always sends domains, because the documentation does not say whether domain replaces the
// site's other domains.
func newSiteFields(method string, c license.Change) siteFields {
	if method == http.MethodPost && len(c.Domains.Value) == 1 {
		return siteFields{Name: c.Name.Value, Domain: c.Domains.Value[0]}
	}
	return siteFields{Name: c.Name.Value, Domains: c.Domains.Value}
}

// refusal turns a 4xx response into an error. The body is assumed to be in Laravel's error format.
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

	// Statamic's messages may quote the token or the license key. Keyward logs and stores its
	// errors, so both are redacted. NUL bytes are removed because Postgres cannot store them.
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
