//go:build unix

package embedded

import (
	"fmt"

	"golang.org/x/sys/unix"
)

func diskSpace(dir string) (space, error) {
	var stat unix.Statfs_t
	if err := unix.Statfs(dir, &stat); err != nil {
		return space{}, fmt.Errorf("cannot read the free space of %s: %w", dir, err)
	}
	block := uint64(stat.Bsize)
	return space{free: uint64(stat.Bavail) * block, total: stat.Blocks * block}, nil //nolint:unconvert // signed on the BSDs
}
