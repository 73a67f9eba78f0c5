//go:build !unix

package keyward

import (
	"io/fs"
	"os"
)

// keepOwner has nothing to do on Windows, where a file takes its permissions from its directory.
func keepOwner(*os.File, fs.FileInfo) {}
