// Package conformance records the cases that every client library must pass, from a real server.
package conformance

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"keyward/internal/testkit/apptest"
	"keyward/internal/testkit/testenv"
)

var update = flag.Bool("update", false, "record cases.json again")

func TestMain(m *testing.M) { testenv.Main(m) }

func TestTheCasesAgreeWithTheServer(t *testing.T) {
	fresh := record(t)
	if *update {
		require.NoError(t, os.WriteFile("cases.json", encode(t, fresh), 0o600))
	}
	data, err := os.ReadFile("cases.json")
	require.NoError(t, err)
	var committed file
	require.NoError(t, json.Unmarshal(data, &committed))

	const advice = "if the change is meant, run: go test ./clients/conformance -update"
	require.Len(t, committed.Cases, len(fresh.Cases), advice)
	for i := range fresh.Cases {
		require.Equal(t, caseShape(t, committed.Cases[i]), caseShape(t, fresh.Cases[i]), advice)
	}
}

func record(t *testing.T) file {
	broken := apptest.Start(t)
	broken.Postgres.Cut()
	outage := broken.Software(broken.Admin, key).As("desk").Activate().Is(t, 503)

	strict := apptest.Start(t, "PUBLIC_RATE=1")
	unknown := strict.Software(strict.Admin, key)
	unknown.Certify().Is(t, 422)
	overLimit := unknown.Certify().Is(t, 429)

	c := apptest.Start(t, "PUBLIC_RATE=100000")
	f := file{Time: time.Now().Unix(), Nonce: nonce}
	for _, told := range slices.Concat(stories, refusalStories, seatStories) {
		vendor := c.Local()
		s := &story{
			app:       app{Consumer: vendor.ID, Fingerprint: "desk", Product: anyProduct},
			t:         t,
			cluster:   c,
			vendor:    vendor,
			outage:    outage,
			overLimit: overLimit,
		}
		require.NoError(t, json.Unmarshal(c.Client("").Get("/.well-known/jwks.json?consumer="+vendor.ID).Is(t, 200).Body, &s.builtIn))
		s.builtIn.Keys = append(s.builtIn.Keys, publicTestKey(testKeyID))
		told.tell(s)
		f.Cases = append(f.Cases, testCase{Name: told.name, PublicKeys: s.builtIn, Steps: s.steps})
	}
	return f
}

func encode(t *testing.T, v any) []byte {
	t.Helper()
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", " ")
	require.NoError(t, encoder.Encode(v))
	return text.Bytes()
}

var (
	notToken = regexp.MustCompile(`[^\w.-]`)
	token    = regexp.MustCompile(`eyJ[\w-]+\.eyJ[\w-]+\.[\w-]*`)
	// random matches ids, request ids, times and public keys.
	random = regexp.MustCompile(`\b[a-z]{3}_[a-z2-7]{26}\b|[\da-f]{8}-[\da-f]{4}-7[\da-f-]{21}|\d{4}-\d\d-\d\dT[\d:.]+Z|"x": "[\w-]+"`)
	// generated matches a trial's key.
	generated = regexp.MustCompile(`\b[A-Z2-7]{5}(-[A-Z2-7]{5}){4}\b`)
)

// caseShape is a case without what differs between two recordings.
func caseShape(t *testing.T, c testCase) string {
	t.Helper()
	for i, s := range c.Steps {
		c.Steps[i].Certificate = notToken.ReplaceAllString(s.Certificate, "")
	}
	text := shape(t, c)
	for _, found := range generated.FindAllString(text, -1) {
		text = strings.NewReplacer(found, "KEY", fmt.Sprintf("%x", sha256.Sum256([]byte(found))), "HASH").Replace(text)
	}
	return text
}

func shape(t *testing.T, v any) string {
	t.Helper()
	text := token.ReplaceAllStringFunc(string(encode(t, v)), func(jwt string) string {
		header, claims := segment(t, jwt, 0), segment(t, jwt, 1)
		// A refusal has no iat, and always the same exp.
		if issued, ok := claims["iat"].(float64); ok {
			seconds := claims["exp"].(float64) - issued
			life := time.Duration(seconds) * time.Second
			claims["iat"] = nil
			claims["exp"] = life.Round(5 * time.Minute).String()
		}
		return string(encode(t, []any{header, claims}))
	})
	return random.ReplaceAllString(text, "*")
}

func segment(t *testing.T, jwt string, i int) (fields map[string]any) {
	t.Helper()
	data, err := base64.RawURLEncoding.DecodeString(strings.Split(jwt, ".")[i])
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(data, &fields))
	return fields
}

// forge changes a field of a certificate's header (0) or claims (1), and keeps its signature.
func forge(t *testing.T, jwt string, i int, name string, value any) string {
	t.Helper()
	fields, parts := segment(t, jwt, i), strings.Split(jwt, ".")
	fields[name] = value
	data, err := json.Marshal(fields)
	require.NoError(t, err)
	parts[i] = base64.RawURLEncoding.EncodeToString(data)
	return strings.Join(parts, ".")
}

// testKey is built into every product beside the server's keys. It signs what this server never would,
// such as the verdict of a newer server.
var testKey = ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))

const testKeyID = "test"

func publicTestKey(id string) map[string]string {
	x := base64.RawURLEncoding.EncodeToString(testKey.Public().(ed25519.PublicKey))
	return map[string]string{"kty": "OKP", "crv": "Ed25519", "kid": id, "x": x}
}

// resign changes a claim, and signs the result with testKey.
func resign(t *testing.T, jwt, name string, value any) string {
	t.Helper()
	changed := forge(t, forge(t, jwt, 1, name, value), 0, "kid", testKeyID)
	signed := changed[:strings.LastIndex(changed, ".")]
	return signed + "." + base64.RawURLEncoding.EncodeToString(ed25519.Sign(testKey, []byte(signed)))
}
