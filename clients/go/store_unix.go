//go:build unix

package keyward

import (
	"io/fs"
	"os"
	"syscall"
)

// keepOwner gives draft the owner of the file that it will replace, so that a run as root does not
// leave a file that the usual user cannot read.
func keepOwner(draft *os.File, existing fs.FileInfo) {
	if stat, ok := existing.Sys().(*syscall.Stat_t); ok {
		// Only root may give a file away. For any other user, the draft stays that user's own.
		_ = draft.Chown(int(stat.Uid), int(stat.Gid))
	}
}
