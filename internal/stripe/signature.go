package stripe

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"
	"time"

	"keyward/internal/fault"
)

// tolerance is how far a signature's time may be from this server's. It is Stripe's own default.
const tolerance = 5 * time.Minute

var (
	errNoSignature    = fault.New(fault.MalformedRequest, "the header Stripe-Signature is missing, or lacks its t or v1")
	errOldSignature   = fault.New(fault.MalformedRequest, "the time in Stripe-Signature is more than 5 minutes from this server's")
	errWrongSignature = fault.New(fault.MalformedRequest, "the signature does not match; give Keyward the signing secret of this endpoint")
)

// signature is a Stripe-Signature header. While a secret is being rolled, it has a MAC for each secret.
type signature struct {
	time string
	macs [][]byte
}

// parseSignature also refuses a signature that is too old.
func parseSignature(header string, now time.Time) (signature, error) {
	var s signature
	for pair := range strings.SplitSeq(header, ",") {
		switch scheme, value, _ := strings.Cut(strings.TrimSpace(pair), "="); scheme {
		case "t":
			s.time = value
		case "v1":
			if mac, err := hex.DecodeString(value); err == nil {
				s.macs = append(s.macs, mac)
			}
		}
	}
	seconds, err := strconv.ParseInt(s.time, 10, 64)
	if err != nil || len(s.macs) == 0 {
		return s, errNoSignature
	}
	if now.Sub(time.Unix(seconds, 0)).Abs() > tolerance {
		return s, errOldSignature
	}
	return s, nil
}

func (s signature) matches(secret, body []byte) bool {
	mac := hmac.New(sha256.New, secret)
	mac.Write([]byte(s.time + "."))
	mac.Write(body)
	want := mac.Sum(nil)
	return slices.ContainsFunc(s.macs, func(sent []byte) bool { return hmac.Equal(sent, want) })
}
