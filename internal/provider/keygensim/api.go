package keygensim

import (
	"maps"
	"net/http"
	"net/url"
	"strings"
)

// routes has a handler for each method and path below an account.
var routes = map[string]func(call) reply{
	"GET /licenses":                         listLicenses,
	"POST /licenses":                        createLicense,
	"GET /licenses/{id}":                    onLicense(showLicense),
	"PATCH /licenses/{id}":                  onLicense(updateLicense),
	"PUT /licenses/{id}":                    onLicense(updateLicense),
	"DELETE /licenses/{id}":                 onLicense(deleteLicense),
	"POST /licenses/{id}/actions/suspend":   onLicense(suspendLicense),
	"POST /licenses/{id}/actions/reinstate": onLicense(reinstateLicense),
	"POST /licenses/{id}/actions/renew":     onLicense(renewLicense),
	"GET /licenses/{id}/machines":           onLicense(listMachinesOf),
	"GET /machines":                         listMachines,
	"GET /policies":                         listPolicies,
	"GET /policies/{id}":                    showPolicy,
	"GET /policies/{id}/entitlements":       listPolicyEntitlements,
	"GET /licenses/{id}/entitlements":       onLicense(listLicenseEntitlements),
	"GET /entitlements":                     listEntitlements,
	"GET /products":                         listProducts,
	"GET /users":                            listUsers,
}

// call is an authenticated request. Its handler runs under the simulator's lock.
type call struct {
	account *Account
	// id is the {id} of the route.
	id string
	// path is as the client sent it, with any prefix.
	path  string
	query url.Values
	body  []byte
}

// apply makes a request take effect, atomically, and returns its answer.
func (s *Simulator) apply(r *http.Request, token string, body []byte) reply {
	s.mu.Lock()
	defer s.mu.Unlock()

	name, pattern, id := splitPath(r.URL.EscapedPath())
	handle, ok := routes[r.Method+" "+pattern]
	if !ok {
		return failure(http.StatusNotFound, problem{Detail: "The requested endpoint was not found", Code: "NOT_FOUND"})
	}
	account := s.named(name)
	if account == nil {
		return notFound("account", name)
	}

	rate, allowed := account.charge()
	answer := tooManyRequests()
	if allowed {
		path, _, _ := strings.Cut(r.RequestURI, "?")
		answer = account.serve(token, handle, call{account: account, id: id, path: path, query: r.URL.Query(), body: body})
	}
	maps.Copy(answer.Header, rate)
	if r.Method != http.MethodGet {
		s.commit()
	}
	return answer
}

func (a *Account) serve(token string, handle func(call) reply, c call) reply {
	switch {
	case a.quirks.OverQuota:
		return refuse(http.StatusPaymentRequired, "The daily limit of API requests has been reached")
	case token == "":
		return failure(http.StatusUnauthorized, problem{Detail: "You must be authenticated", Code: "TOKEN_MISSING"})
	case token != a.Token:
		return failure(http.StatusUnauthorized, problem{Detail: "You must be authenticated", Code: "TOKEN_INVALID"})
	default:
		return handle(c)
	}
}

// splitPath splits /accounts/acme/licenses/123 into acme, /licenses/{id} and 123.
func splitPath(path string) (account, pattern, id string) {
	rest, ok := strings.CutPrefix(path, "/accounts/")
	if !ok {
		return "", "", ""
	}
	segments := strings.Split(rest, "/")
	account = segments[0]
	segments[0] = ""
	if len(segments) > 2 {
		id, _ = url.PathUnescape(segments[2]) // EscapedPath is always valid
		segments[2] = "{id}"
	}
	return account, strings.Join(segments, "/"), id
}

// named returns the account with the given id or slug, or nil.
func (s *Simulator) named(name string) *Account {
	for _, a := range s.accounts {
		if a.ID == name || a.Slug == name {
			return a
		}
	}
	return nil
}
