//go:build unix

package browser

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A profile is Chrome's folder and process group, neither of which outlives dredge.
type profile struct {
	dir      string
	lock     *os.File
	chrome   *exec.Cmd
	janitor  *exec.Cmd
	lifeline io.WriteCloser
}

// The janitor reads Chrome's process group, then waits for its input to close.
// Only dredge's death closes it: an orderly end kills the janitor first.
const janitorScript = `read -r group; read -r _; [ -z "$group" ] || kill -9 "-$group"; rm -rf -- "$1" || { sleep 1; rm -rf -- "$1"; }`

func newProfile() (*profile, error) {
	sweepProfiles()
	dir, err := os.MkdirTemp("", "dredge-chrome-")
	if err != nil {
		return nil, fmt.Errorf("make Chrome's profile folder: %w", err)
	}
	p := &profile{dir: dir}
	if p.lock, err = lockProfile(dir); err != nil {
		return nil, fmt.Errorf("lock Chrome's profile folder: %w", err)
	}
	janitor := exec.Command("/bin/sh", "-c", janitorScript, "dredge-janitor", dir)
	janitor.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	// With no shell, Chrome still ends when its pipe closes, and the next start sweeps up.
	if lifeline, err := janitor.StdinPipe(); err == nil && janitor.Start() == nil {
		p.janitor, p.lifeline = janitor, lifeline
	}
	return p, nil
}

// adopt gives Chrome a process group of its own, out of reach of the terminal's Ctrl-C.
func (p *profile) adopt(cmd *exec.Cmd) {
	p.chrome = cmd
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}

// started tells the janitor whom to kill.
func (p *profile) started() {
	if p.janitor != nil {
		_, _ = fmt.Fprintln(p.lifeline, p.chrome.Process.Pid)
	}
}

// remove ends what is left of Chrome, and deletes the folder.
func (p *profile) remove() {
	if p.chrome != nil && p.chrome.Process != nil {
		_ = syscall.Kill(-p.chrome.Process.Pid, syscall.SIGKILL)
	}
	removeFolder(p.dir)
	if p.janitor != nil {
		_ = p.janitor.Process.Kill()
		_ = p.janitor.Wait()
	}
	_ = p.lock.Close()
}

// roomySharedMemory is false in a container with the usual 64 MB, where Chrome would crash.
func roomySharedMemory() bool {
	var fs unix.Statfs_t
	return unix.Statfs("/dev/shm", &fs) == nil && float64(fs.Bavail)*float64(fs.Bsize) >= 512<<20
}

func lockProfile(dir string) (*os.File, error) {
	f, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB); err != nil {
		_ = f.Close()
		return nil, err
	}
	return f, nil
}

// sweepProfiles removes the profiles that a power cut left behind.
func sweepProfiles() {
	dirs, _ := filepath.Glob(filepath.Join(os.TempDir(), "dredge-chrome-*"))
	for _, dir := range dirs {
		if info, err := os.Lstat(dir); err != nil || !info.IsDir() || time.Since(info.ModTime()) < time.Minute {
			continue
		}
		if lock, err := lockProfile(dir); err == nil {
			_ = os.RemoveAll(dir)
			_ = lock.Close()
		}
	}
}
