package statamic

import (
	"context"
	"errors"
	"io"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"keyward/internal/fault"
	"keyward/internal/license"
)

// Each calls visit for every site, and returns the number of pages that it read. The Sites API
// documents no paging, but other Statamic APIs have it, so Each follows links.next if a response
// has one.
func (d *driver) Each(ctx context.Context, visit func(license.License)) (int, error) {
	ctx, cancel := d.guard.Call(ctx)
	defer cancel()
	seen := map[string]bool{}
	for at := d.sites; ; {
		seen[at.String()] = true
		var next string
		err := d.send(ctx, http.MethodGet, at, nil, func(body io.Reader) (err error) {
			next, err = readPage(body, visit)
			return err
		})
		if err != nil || next == "" {
			return len(seen), err
		}
		// Every request carries the API token, so a link to another host must not be followed.
		at, err = at.Parse(next)
		if err != nil || at.Scheme != d.sites.Scheme || at.Host != d.sites.Host || seen[at.String()] {
			return len(seen), fault.New(fault.ProviderError, "statamic's link to the next page leads to another host, or in a circle")
		}
	}
}

func readPage(body io.Reader, visit func(license.License)) (next string, err error) {
	var page struct {
		Data  siteStream `json:"data"`
		Links struct {
			Next string `json:"next"`
		} `json:"links"`
	}
	page.Data.visit = visit
	if err := json.UnmarshalRead(body, &page, lenient); err != nil {
		return "", err
	}
	if !page.Data.complete {
		return "", errNoList
	}
	return page.Links.Next, nil
}

var errNoList = errors.New("data is not an array")

// siteStream decodes an array of sites one at a time and passes each to visit, so the array is
// never held in memory.
type siteStream struct {
	visit    func(license.License)
	complete bool
}

func (s *siteStream) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if open, err := dec.ReadToken(); err != nil || open.Kind() != '[' {
		return errNoList
	}
	for dec.PeekKind() != ']' {
		var one site
		if err := json.UnmarshalDecode(dec, &one); err != nil {
			return err
		}
		l, err := one.license()
		if err != nil {
			return err
		}
		s.visit(l)
	}
	_, err := dec.ReadToken()
	s.complete = err == nil
	return err
}
