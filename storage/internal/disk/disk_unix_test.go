//go:build unix

package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
	"testing"
)

func TestOneLockedRenameWins(t *testing.T) {
	folder := t.TempDir()
	target := filepath.Join(folder, "target")
	errs := make([]error, 16)
	var group sync.WaitGroup
	for i := range errs {
		group.Go(func() {
			from := filepath.Join(folder, strconv.Itoa(i))
			if errs[i] = os.WriteFile(from, []byte(strconv.Itoa(i)), 0o666); errs[i] == nil {
				errs[i] = renameLocked(from, target, filepath.Join(folder, "lock"))
			}
		})
	}
	group.Wait()
	winner, _ := os.ReadFile(target)
	for i, err := range errs {
		if won := string(winner) == strconv.Itoa(i); won != (err == nil) || !won && !errors.Is(err, fs.ErrExist) {
			t.Errorf("writer %d: won = %t, error = %v", i, won, err)
		}
	}
}

func TestFullDiskIsAnOutage(t *testing.T) {
	if !IsOutage(&fs.PathError{Err: syscall.ENOSPC}) || IsOutage(&fs.PathError{Err: syscall.EACCES}) {
		t.Error("a full disk is an outage and a refused file is not")
	}
}
