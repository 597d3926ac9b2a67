//go:build !unix

package browser

import (
	"os"
	"os/exec"
)

// A profile is Chrome's folder. Chrome itself ends when its pipe closes.
type profile struct{ dir string }

func newProfile() (*profile, error) {
	dir, err := os.MkdirTemp("", "dredge-chrome-")
	return &profile{dir}, err
}

func (p *profile) adopt(*exec.Cmd) {}
func (p *profile) started()        {}
func (p *profile) remove()         { removeFolder(p.dir) }
func roomySharedMemory() bool      { return true }
