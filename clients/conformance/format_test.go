package conformance

import "time"

// file is cases.json, or released.json. Each library runs every case of both. The cases of
// released.json start from a state that a released library saved, and that state must never change.
type file struct {
	// Time is when the file was recorded, in Unix seconds.
	Time int64 `json:"time"`
	// Nonce is what a library's source of randomness must give, in hex.
	Nonce string     `json:"nonce"`
	Cases []testCase `json:"cases"`
}

type testCase struct {
	Name       string `json:"name"`
	PublicKeys keySet `json:"public_keys"`
	// Saved is what the store holds before the first step.
	Saved string `json:"saved,omitempty"`
	Steps []step `json:"steps"`
}

type keySet struct {
	Keys []map[string]string `json:"keys"`
}

// step is one call, by a product that has just started.
type step struct {
	// Do is activate, trial, install, check, check_offline, release or deactivate.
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
	// Want is the call's status. After release and deactivate, it is that of an offline check.
	Want want `json:"want"`
}

type app struct {
	Consumer    string `json:"consumer"`
	Fingerprint string `json:"fingerprint,omitempty"`
	Domain      string `json:"domain,omitempty"`
	Label       string `json:"label,omitempty"`
	Product     string `json:"product"`
	ReleasedAt  string `json:"released_at,omitempty"`
}

type exchange struct {
	Path    string  `json:"path"`
	Request request `json:"request"`
	// Status is 0 if there is no answer.
	Status int    `json:"status"`
	Body   string `json:"body"`
}

// request has its fields in alphabetical order, in which PHP's test compares them.
type request struct {
	Consumer    string   `json:"consumer"`
	Domain      string   `json:"domain,omitempty"`
	Email       string   `json:"email,omitempty"`
	Fingerprint string   `json:"fingerprint,omitempty"`
	Heartbeat   bool     `json:"heartbeat,omitempty"`
	Key         string   `json:"key,omitempty"`
	KnownKeys   []string `json:"known_keys,omitempty"`
	Label       string   `json:"label,omitempty"`
	Nonce       string   `json:"nonce,omitempty"`
	Plan        string   `json:"plan,omitempty"`
	Product     string   `json:"product,omitempty"`
	ReleasedAt  string   `json:"released_at,omitempty"`
}

type meter struct {
	Used     int        `json:"used"`
	Limit    int        `json:"limit"`
	ResetsAt *time.Time `json:"resets_at"`
}

type want struct {
	Reason  string `json:"reason"`
	Offline bool   `json:"offline"`
	// Fails says that release or deactivate gives an error.
	Fails bool `json:"fails,omitempty"`
	// GenericMessage says that the library has no sentence for the reason, and names it in parentheses.
	GenericMessage bool            `json:"generic_message,omitempty"`
	Plan           string          `json:"plan,omitempty"`
	Has            map[string]bool `json:"has,omitempty"`
	// Cause says that the status must have a cause.
	Cause      bool             `json:"cause,omitempty"`
	InGrace    bool             `json:"in_grace,omitempty"`
	GraceUntil time.Time        `json:"grace_until,omitzero"`
	Meters     map[string]meter `json:"meters,omitempty"`
}

func online(reason string) want { return want{Reason: reason} }

func offline(reason string) want { return want{Reason: reason, Offline: true} }
