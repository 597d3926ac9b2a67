package disk

import (
	"os"

	"golang.org/x/sys/unix"
)

const zfsMagic = 0x2fc12fc1

func renameExclusive(from, to string) error {
	return unix.Renameat2(unix.AT_FDCWD, from, unix.AT_FDCWD, to, unix.RENAME_NOREPLACE)
}

// WholeSync returns a function that makes every write on a folder's file
// system durable, or nil where there is none. On FUSE and network file systems
// syncfs can return before the data is safe, so only known local ones get it.
func WholeSync(folder string) func() error {
	var stat unix.Statfs_t
	if unix.Statfs(folder, &stat) != nil {
		return nil
	}
	switch uint32(stat.Type) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC,
		unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC, zfsMagic:
	default:
		return nil
	}
	// syncfs reports the write errors since its descriptor was opened, so the
	// descriptor lives as long as the function.
	f, err := os.Open(folder)
	if err != nil {
		return nil
	}
	return func() error { return os.NewSyscallError("syncfs", unix.Syncfs(int(f.Fd()))) }
}
