package apptest

import (
	"regexp"
	"strings"
	"sync"
	"testing"
)

// secretField finds tokens, license keys and signing secrets in JSON. Anything
// shorter than a real one could turn up in a log by chance.
var secretField = regexp.MustCompile(`"(?:token|key|secret)": ?"([^"\\]{8,})"`)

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
	for _, match := range secretField.FindAllSubmatch(body, -1) {
		l.forbid(string(match[1]))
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
