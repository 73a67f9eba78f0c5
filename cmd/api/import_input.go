package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
)

// maxPipeInMemory bounds the input that is kept in memory when there is no temporary directory.
const maxPipeInMemory = 256 << 20

// openSeekable returns the input as a file that can be read more than once.
func openSeekable(name string, stdin io.Reader) (io.ReadSeekCloser, error) {
	if name == "-" {
		return keepPipe(stdin)
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	if _, err := file.Seek(0, io.SeekStart); err == nil {
		return file, nil
	}
	defer file.Close()
	return keepPipe(file)
}

// keepPipe copies a pipe to a temporary file. That file is unlinked at once, so that it disappears however
// the process ends. A read-only container has no place for such a file, so there the copy is in memory.
func keepPipe(pipe io.Reader) (io.ReadSeekCloser, error) {
	temp, tempErr := os.CreateTemp("", "keyward-import-")
	if tempErr != nil {
		content, err := io.ReadAll(io.LimitReader(pipe, maxPipeInMemory+1))
		if err != nil {
			return nil, err
		}
		if len(content) > maxPipeInMemory {
			return nil, fmt.Errorf("a pipe of more than 256 MiB needs a temporary directory; set TMPDIR, or name a file: %w", tempErr)
		}
		return memoryFile{bytes.NewReader(content)}, nil
	}
	if err := os.Remove(temp.Name()); err != nil {
		return nil, errors.Join(err, temp.Close())
	}
	if _, err := io.Copy(temp, pipe); err != nil {
		return nil, errors.Join(err, temp.Close())
	}
	return temp, nil
}

type memoryFile struct{ *bytes.Reader }

func (memoryFile) Close() error { return nil }
