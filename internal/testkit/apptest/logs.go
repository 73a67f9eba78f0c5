package apptest

import (
	"regexp"
	"strings"
	"sync"
	"testing"
)

// secretFields find tokens, license keys and signing secrets in JSON. They are three patterns because
// a regexp is only fast on large bodies if it starts with fixed text.
var secretFields = []*regexp.Regexp{secretField("token"), secretField("key"), secretField("secret")}

// secretField matches values of eight characters or more. A shorter value could turn up in a log by
// chance.
func secretField(name string) *regexp.Regexp {
	return regexp.MustCompile(`"` + name + `": ?"([^"\\]{8,})"`)
}

// logs holds what the replicas logged, and the secrets that must not be in it.
type logs struct {
	mu      sync.Mutex
	text    strings.Builder
	secrets sync.Map
}

func (l *logs) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *logs) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

func (l *logs) forbid(secret string) { l.secrets.Store(secret, nil) }

func (l *logs) forbidSecretsIn(body []byte) {
	for _, field := range secretFields {
		for _, match := range field.FindAllSubmatch(body, -1) {
			l.forbid(string(match[1]))
		}
	}
}

// check fails t if a secret was logged, and shows a failed test's last lines.
func (l *logs) check(t testing.TB) {
	text := l.String()
	for secret := range l.secrets.Range {
		if strings.Contains(text, secret.(string)) {
			t.Errorf("the secret %s is in the logs", secret)
		}
	}
	if t.Failed() {
		t.Logf("the end of the logs:\n%s", text[max(0, len(text)-4000):])
	}
}
