package keygensim

import (
	"net/http"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	"keyward/internal/field"
)

// changes are the attributes that both a create and an update take. Keygen takes further limits and
// metadata, which Keyward never sends.
type changes struct {
	Name        field.Optional[*string]    `json:"name"`
	Expiry      field.Optional[*time.Time] `json:"expiry"`
	Suspended   *bool                      `json:"suspended"`
	MaxMachines field.Optional[*int]       `json:"maxMachines"`
}

type createDocument struct {
	Data struct {
		Type       string `json:"type"`
		ID         string `json:"id"`
		Attributes struct {
			Key string `json:"key"`
			changes
		} `json:"attributes"`
		Relationships struct {
			Policy struct {
				Data identifier `json:"data"`
			} `json:"policy"`
		} `json:"relationships"`
	} `json:"data"`
}

type updateDocument struct {
	Data struct {
		Type       string   `json:"type"`
		ID         string   `json:"id"`
		Attributes *changes `json:"attributes"`
	} `json:"data"`
}

// strict refuses a parameter that the route does not permit.
var strict = json.RejectUnknownMembers(true)

func createLicense(c call) reply {
	var in createDocument
	if err := json.Unmarshal(c.body, &in, strict); err != nil {
		return refuse(http.StatusBadRequest, "unpermitted or malformed parameter")
	}
	named := in.Data.Relationships.Policy.Data
	switch {
	case in.Data.Type != "licenses":
		return badMember("/data/type")
	case in.Data.ID != "" && uuid.Validate(in.Data.ID) != nil:
		return badMember("/data/id")
	case named.Type != "policies" || uuid.Validate(named.ID) != nil:
		return badMember("/data/relationships/policy/data")
	}

	a := c.account
	l := in.Data.Attributes.onto(License{ID: in.Data.ID, Key: in.Data.Attributes.Key, Policy: named.ID})
	policy, hasPolicy := a.Data.Policies.get(l.Policy)
	_, keyTaken := a.withKey(l.Key)
	idTaken := a.sim.hasLicense(l.ID)
	switch {
	case idTaken && a.quirks.Racing:
		return refuse(http.StatusConflict, "The request could not be completed because of a conflict")
	case idTaken:
		return unprocessable("/data/id", "ID_CONFLICT", "must not conflict with another license")
	case !hasPolicy:
		return unprocessable("/data/relationships/policy", "POLICY_NOT_FOUND", "must exist")
	case keyTaken:
		return unprocessable("/data/attributes/key", "KEY_TAKEN", "has already been taken")
	case l.Key != "" && len(l.Key) < 6:
		return unprocessable("/data/attributes/key", "KEY_TOO_SHORT", "is too short")
	case !policy.allows(l):
		return tooManyMachines()
	case a.quirks.MaxLicenses > 0 && len(a.Data.Licenses.Rows) >= a.quirks.MaxLicenses:
		return failure(http.StatusPaymentRequired, problem{
			Detail: "Your tier's limit of active licensed users has been reached", Code: "ACCOUNT_ALU_LIMIT_EXCEEDED",
		})
	}

	l = l.filled()
	// An expiry of null counts as left out, so a create cannot opt out of its policy's duration.
	if l.Expiry.IsZero() && policy.Duration > 0 && policy.ExpirationBasis == fromCreation {
		l.Expiry = l.Created.Add(policy.Duration)
	}
	answer := one(http.StatusCreated, a, a.Data.Licenses.put(l))
	answer.Header.Set("Location", c.path+"/"+l.ID)
	return answer
}

// hasLicense reports whether any account has a license with the given id.
func (s *Simulator) hasLicense(id string) bool {
	for _, a := range s.accounts {
		if _, ok := a.Data.Licenses.get(id); ok {
			return true
		}
	}
	return false
}

func updateLicense(c call, l License) reply {
	var in updateDocument
	if err := json.Unmarshal(c.body, &in, strict); err != nil {
		return refuse(http.StatusBadRequest, "unpermitted or malformed parameter")
	}
	switch {
	case in.Data.Type != "licenses":
		return badMember("/data/type")
	case in.Data.Attributes == nil:
		return badMember("/data/attributes")
	}
	l = in.Data.Attributes.onto(l)
	if policy, _ := c.account.Data.Policies.get(l.Policy); !policy.allows(l) {
		return tooManyMachines()
	}
	return save(c, l)
}

func (c changes) onto(l License) License {
	assign(&l.Name, c.Name)
	assign(&l.Expiry, c.Expiry)
	assign(&l.MaxMachines, c.MaxMachines)
	if c.Suspended != nil {
		l.Suspended = *c.Suspended
	}
	return l
}

// assign stores a value that was sent. A null stores the zero value.
func assign[T any](to *T, sent field.Optional[*T]) {
	switch {
	case sent.Value != nil:
		*to = *sent.Value
	case sent.Set:
		*to = *new(T)
	}
}

// allows reports whether a license's own limit on machines suits the policy.
func (p Policy) allows(l License) bool {
	return l.MaxMachines >= 0 && (p.Floating || l.MaxMachines <= 1)
}

func tooManyMachines() reply {
	return unprocessable("/data/attributes/maxMachines", "MAX_MACHINES_INVALID", "must be equal to 1 for non-floating policy")
}

func badMember(pointer string) reply {
	return failure(http.StatusBadRequest, problem{Detail: "is missing or invalid", Source: source{Pointer: pointer}})
}

func deleteLicense(c call, l License) reply {
	c.account.remove(l.ID)
	return reply{Status: http.StatusNoContent, Header: http.Header{}}
}

// suspendLicense is refused when it is repeated, and so is reinstateLicense.
func suspendLicense(c call, l License) reply {
	if l.Suspended {
		return unprocessable("/data/attributes/suspended", "", "is already suspended")
	}
	l.Suspended = true
	return save(c, l)
}

func reinstateLicense(c call, l License) reply {
	if !l.Suspended {
		return unprocessable("/data/attributes/suspended", "", "is not suspended")
	}
	l.Suspended = false
	return save(c, l)
}

// renewLicense adds the policy's duration each time that it is called.
func renewLicense(c call, l License) reply {
	policy, _ := c.account.Data.Policies.get(l.Policy)
	if policy.Duration == 0 || l.Expiry.IsZero() {
		return unprocessable("/data/attributes/expiry", "", "cannot be renewed because the policy does not have a duration")
	}
	l.Expiry = l.Expiry.Add(policy.Duration)
	return save(c, l)
}

func save(c call, l License) reply {
	return one(http.StatusOK, c.account, c.account.Data.Licenses.put(l))
}
