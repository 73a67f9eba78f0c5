package keyward

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Store saves the client's state between runs. The state is a few kilobytes, and includes the
// license key.
type Store interface {
	// Load returns nil if nothing was saved.
	Load() ([]byte, error)
	// Save replaces all of the data or none of it.
	Save(data []byte) error
}

// File is a Store that uses the file at this path. Only the file's owner can read it.
type File string

// Load implements Store.
func (f File) Load() ([]byte, error) {
	data, err := os.ReadFile(string(f))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

// Save implements Store. It writes a temporary file and renames it, so that a crash leaves the old
// file intact.
func (f File) Save(data []byte) error {
	dir := filepath.Dir(string(f))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(dir, ".keyward-*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	if existing, err := os.Stat(string(f)); err == nil {
		keepOwner(draft, existing)
	}
	_, err = draft.Write(data)
	if err = errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), string(f))
}
