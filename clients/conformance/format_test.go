package conformance

// file is cases.json. Each library runs every case on a store that starts empty.
type file struct {
	// Time is when the file was recorded, in Unix seconds.
	Time int64 `json:"time"`
	// Nonce is what a library's source of randomness must give, in hex.
	Nonce      string     `json:"nonce"`
	PublicKeys any        `json:"public_keys"`
	Cases      []testCase `json:"cases"`
}

type testCase struct {
	Name  string `json:"name"`
	Steps []step `json:"steps"`
}

// step is one call, by a product that has just started.
type step struct {
	// Do is activate, trial, install, check, check_offline or deactivate.
	Do          string `json:"do"`
	Key         string `json:"key,omitempty"`
	Certificate string `json:"certificate,omitempty"`
	Plan        string `json:"plan,omitempty"`
	Email       string `json:"email,omitempty"`
	// Clock is what the product's clock shows, in seconds after Time.
	Clock int64 `json:"clock"`
	App   app   `json:"app"`
	// Exchanges are all the requests that the call must make, in order.
	Exchanges []exchange `json:"exchanges,omitempty"`
	// Want is the call's status. After deactivate, it is that of an offline check.
	Want want `json:"want"`
}

type app struct {
	Consumer    string `json:"consumer"`
	Fingerprint string `json:"fingerprint,omitempty"`
	Domain      string `json:"domain,omitempty"`
	Label       string `json:"label,omitempty"`
	Product     string `json:"product,omitempty"`
	ReleasedAt  string `json:"released_at,omitempty"`
}

type exchange struct {
	Path    string            `json:"path"`
	Request map[string]string `json:"request"`
	// Status is 0 if there is no answer.
	Status int    `json:"status"`
	Body   string `json:"body"`
}

type want struct {
	Reason  string `json:"reason"`
	Offline bool   `json:"offline"`
	// Fails says that deactivate gives an error.
	Fails bool `json:"fails,omitempty"`
	// GenericMessage says that the library has no sentence for the reason, and names it in parentheses.
	GenericMessage bool            `json:"generic_message,omitempty"`
	Plan           string          `json:"plan,omitempty"`
	Has            map[string]bool `json:"has,omitempty"`
}

func online(reason string) want { return want{Reason: reason} }

func offline(reason string) want { return want{Reason: reason, Offline: true} }
