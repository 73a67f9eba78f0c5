package dev

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/caarlos0/env/v11"

	"keyward/internal/platform/secret"
)

// envFile is dev.env. It is the only copy of the tokens: Postgres has their hashes.
type envFile struct {
	url, consumerID, simulatorURL          string
	adminToken, localToken, simulatorToken string
	mailURL, stripeURL, stripeSecret       string
	keygenURL, keygenToken                 string
}

// readEnvFile returns the tokens of the last run, if there was one.
func readEnvFile(path string) (envFile, error) {
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return envFile{}, err
	}
	values := env.ToMap(strings.Fields(string(text)))
	return envFile{
		adminToken:     values["KEYWARD_ADMIN_TOKEN"],
		localToken:     values["KEYWARD_TOKEN"],
		simulatorToken: values["KEYWARD_SIMULATOR_TOKEN"],
		keygenToken:    values["KEYWARD_KEYGEN_TOKEN"],
		stripeSecret:   values["KEYWARD_STRIPE_SECRET"],
	}, nil
}

func (f envFile) write(path string) error {
	lines := []string{
		"KEYWARD_URL=" + f.url,
		"KEYWARD_CONSUMER=" + f.consumerID,
		"KEYWARD_ADMIN_TOKEN=" + f.adminToken,
		"KEYWARD_TOKEN=" + f.localToken,
		"KEYWARD_SIMULATOR_TOKEN=" + f.simulatorToken,
		"KEYWARD_SIMULATOR_URL=" + f.simulatorURL,
		"KEYWARD_KEYGEN_TOKEN=" + f.keygenToken,
		"KEYWARD_KEYGEN_URL=" + f.keygenURL,
		"KEYWARD_MAIL_URL=" + f.mailURL,
		"KEYWARD_STRIPE_URL=" + f.stripeURL,
		"KEYWARD_STRIPE_SECRET=" + f.stripeSecret,
	}
	return writePrivate(path, strings.Join(lines, "\n")+"\n")
}

// loadOrCreateKey returns the encryption key in the file at path, which it creates if need be.
func loadOrCreateKey(path string) (secret.Keyring, error) {
	key, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		key = []byte(secret.GenerateKey() + "\n")
		err = writePrivate(path, string(key))
	}
	if err != nil {
		return secret.Keyring{}, err
	}
	ring, err := secret.ParseKeyring(string(key))
	if err != nil {
		return ring, fmt.Errorf("%s: %w", path, err)
	}
	return ring, nil
}

// writePrivate writes a file that only its owner can read. It renames a temporary file into place, so
// that no reader sees half of the content.
func writePrivate(path, text string) error {
	draft := path + ".tmp"
	if err := os.WriteFile(draft, []byte(text), 0o600); err != nil {
		return err
	}
	return os.Rename(draft, path)
}
