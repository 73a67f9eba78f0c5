package convert

import (
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
)

// Resource is a row of one of Keygen's lists.
type Resource struct {
	ID                        uuid.UUID
	Attributes, Relationships jsontext.Value
}

// resource is a decoded Resource. A null is read as the zero value.
type resource[Attributes any] struct {
	ID            uuid.UUID
	Attributes    Attributes
	Relationships relationships
}

type (
	product     = resource[productAttributes]
	entitlement = resource[entitlementAttributes]
	user        = resource[userAttributes]
	policy      = resource[policyAttributes]
	sold        = resource[licenseAttributes]
	machine     = resource[machineAttributes]
)

type relationships struct {
	Product  relationship `json:"product"`
	Policy   relationship `json:"policy"`
	License  relationship `json:"license"`
	Owner    relationship `json:"owner"`
	Group    relationship `json:"group"`
	Users    relationship `json:"users"`
	Machines relationship `json:"machines"`
}

type relationship struct {
	Data struct {
		ID uuid.UUID `json:"id"`
	} `json:"data"`
	Meta struct {
		Count int `json:"count"`
	} `json:"meta"`
}

type productAttributes struct {
	Name     string         `json:"name"`
	Code     string         `json:"code"`
	Metadata jsontext.Value `json:"metadata"`
}

type entitlementAttributes struct {
	Code     string         `json:"code"`
	Metadata jsontext.Value `json:"metadata"`
}

type userAttributes struct {
	Email string `json:"email"`
}

// limits are those of a policy. A license shows its own, or else its policy's.
type limits struct {
	MaxMachines  *int  `json:"maxMachines"`
	MaxUses      *int  `json:"maxUses"`
	MaxCores     int64 `json:"maxCores"`
	MaxMemory    int64 `json:"maxMemory"`
	MaxDisk      int64 `json:"maxDisk"`
	MaxProcesses int64 `json:"maxProcesses"`
	MaxUsers     int64 `json:"maxUsers"`
}

type policyAttributes struct {
	limits
	Name     string         `json:"name"`
	Created  time.Time      `json:"created"`
	Metadata jsontext.Value `json:"metadata"`

	// Duration and HeartbeatDuration are in seconds.
	Duration           int64  `json:"duration"`
	ExpirationBasis    string `json:"expirationBasis"`
	ExpirationStrategy string `json:"expirationStrategy"`
	RenewalBasis       string `json:"renewalBasis"`

	Strict            bool   `json:"strict"`
	Floating          bool   `json:"floating"`
	OverageStrategy   string `json:"overageStrategy"`
	LeasingStrategy   string `json:"machineLeasingStrategy"`
	Uniqueness        string `json:"machineUniquenessStrategy"`
	Matching          string `json:"machineMatchingStrategy"`
	RequireHeartbeat  bool   `json:"requireHeartbeat"`
	HeartbeatDuration int64  `json:"heartbeatDuration"`
	RequireCheckIn    bool   `json:"requireCheckIn"`

	Protected bool   `json:"protected"`
	Scheme    string `json:"scheme"`
	UsePool   bool   `json:"usePool"`

	RequireMachineScope     bool `json:"requireMachineScope"`
	RequireFingerprintScope bool `json:"requireFingerprintScope"`
	RequireProductScope     bool `json:"requireProductScope"`
	RequirePolicyScope      bool `json:"requirePolicyScope"`
	RequireComponentsScope  bool `json:"requireComponentsScope"`
	RequireUserScope        bool `json:"requireUserScope"`
	RequireChecksumScope    bool `json:"requireChecksumScope"`
	RequireVersionScope     bool `json:"requireVersionScope"`

	// neverActivated is not one of Keygen's attributes. It is set if the policy's product has no machine.
	neverActivated bool
}

type licenseAttributes struct {
	limits
	Name      string         `json:"name"`
	Key       string         `json:"key"`
	Created   time.Time      `json:"created"`
	Expiry    *Moment        `json:"expiry"`
	Status    string         `json:"status"`
	Suspended bool           `json:"suspended"`
	Protected bool           `json:"protected"`
	Uses      int            `json:"uses"`
	Metadata  jsontext.Value `json:"metadata"`
}

type machineAttributes struct {
	Fingerprint     string         `json:"fingerprint"`
	Name            string         `json:"name"`
	Hostname        string         `json:"hostname"`
	Created         time.Time      `json:"created"`
	HeartbeatStatus string         `json:"heartbeatStatus"`
	IP              string         `json:"ip"`
	Platform        string         `json:"platform"`
	Cores           int64          `json:"cores"`
	Memory          int64          `json:"memory"`
	Disk            int64          `json:"disk"`
	Metadata        jsontext.Value `json:"metadata"`
}

// hasEntries reports whether metadata is an object that is not empty.
func hasEntries(metadata jsontext.Value) bool {
	compact := metadata.Clone()
	return compact.Kind() == '{' && compact.Compact() == nil && string(compact) != "{}"
}
