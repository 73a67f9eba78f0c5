package simulator

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
)

// Load reads what [Save] wrote. A missing file leaves into as it is.
func Load[T any](path string, into *T) error {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

// Save writes a temporary file and renames it, so a killed process never leaves a partial file.
func Save[T any](path string, state T) error {
	data, err := json.Marshal(state)
	if err != nil {
		return err
	}
	draft := path + ".tmp"
	if err := os.WriteFile(draft, data, 0o600); err != nil {
		return err
	}
	return os.Rename(draft, path)
}
