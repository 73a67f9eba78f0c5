package keyward

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Store keeps a few kilobytes, which include the license key.
type Store interface {
	// Load returns nil if nothing was saved.
	Load() ([]byte, error)
	// Save replaces all of the data or none of it.
	Save(data []byte) error
}

// File is a Store at a path, which only its owner can read.
type File string

// Load implements Store.
func (f File) Load() ([]byte, error) {
	data, err := os.ReadFile(string(f))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

// Save implements Store by renaming, so that a crash leaves the old file whole.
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
	_, err = draft.Write(data)
	if err = errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), string(f))
}
