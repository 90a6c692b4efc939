package embedded

import (
	"fmt"

	"golang.org/x/sys/windows"
)

func diskSpace(dir string) (disk space, err error) {
	path, err := windows.UTF16PtrFromString(dir)
	if err == nil {
		err = windows.GetDiskFreeSpaceEx(path, &disk.free, &disk.total, nil)
	}
	if err != nil {
		return disk, fmt.Errorf("cannot read the free space of %s: %w", dir, err)
	}
	return disk, nil
}
