package statamicsim

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
)

// apply makes a request take effect, atomically, and returns its answer.
//
// Assumption: the documentation gives no status codes or error bodies, so all
// of them here are Laravel's defaults.
func (s *Simulator) apply(r *http.Request, token string, body []byte) reply {
	s.mu.Lock()
	defer s.mu.Unlock()
	if token == "" || s.revoked[token] {
		return message(http.StatusUnauthorized, "Unauthenticated.")
	}

	if account, ok := s.aliases[token]; ok {
		token = account
	}

	all := r.URL.Path == "/sites"
	key, one := strings.CutPrefix(r.URL.Path, "/sites/")
	switch {
	case all && r.Method == http.MethodGet:
		return s.list(r, token)
	case all && r.Method == http.MethodPost:
		return s.create(token, body)
	case one && r.Method == http.MethodPatch:
		return s.update(token, key, body)
	case one && r.Method == http.MethodDelete:
		return s.delete(token, key)
	case all || one: // there is no call that gets one site
		return message(http.StatusMethodNotAllowed, "The method is not supported for this route.")
	default:
		return notFound()
	}
}

// create buys a site. Assumption: the same domain can be bought twice.
func (s *Simulator) create(token string, body []byte) reply {
	site, faults := edit(Site{}, body)
	if len(faults) > 0 {
		return invalid(faults)
	}
	created := newRecord(site)
	s.commit(token, append(s.accounts[token], created))
	return siteReply(http.StatusCreated, created)
}

// update changes a site. Assumption: its request and response have the same form as those of
// create.
func (s *Simulator) update(token, key string, body []byte) reply {
	records := s.accounts[token]
	i := indexOf(records, key)
	if i < 0 {
		return notFound()
	}
	site, faults := edit(records[i].site, body)
	if len(faults) > 0 {
		return invalid(faults)
	}
	records[i] = newRecord(site)
	s.commit(token, records)
	return siteReply(http.StatusOK, records[i])
}

func (s *Simulator) delete(token, key string) reply {
	records := s.accounts[token]
	i := indexOf(records, key)
	if i < 0 {
		return notFound()
	}
	s.commit(token, slices.Delete(records, i, i+1))
	return message(http.StatusOK, "Site ["+key+"] deleted.")
}

// edit returns site with the fields in body replaced, and what is wrong with
// the result.
//
// Assumptions: a site needs a name but no domain; either of domain and domains
// replaces all its domains; sending both is an error.
func edit(site Site, body []byte) (Site, fieldErrors) {
	var in struct {
		Name    *string  `json:"name"`
		Domain  *string  `json:"domain"`
		Domains []string `json:"domains"`
	}
	if err := json.Unmarshal(body, &in); err != nil {
		return site, fieldErrors{"body": {"The body must be a JSON object that describes a site."}}
	}

	faults := fieldErrors{}
	if in.Name != nil {
		site.Name = *in.Name
	}
	if strings.TrimSpace(site.Name) == "" {
		faults["name"] = []string{"The name field is required."}
	}
	switch {
	case in.Domain != nil && in.Domains != nil:
		faults["domain"] = []string{"The domain field prohibits domains from being present."}
	case in.Domain != nil:
		site.Domains = []string{*in.Domain}
	case in.Domains != nil:
		site.Domains = in.Domains
	}
	return site, faults
}
