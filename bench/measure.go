package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

const sampleEvery = 100 * time.Millisecond

// A measure is what one command took. Memory is read from /proc, and is 0 on other systems than Linux.
type measure struct {
	wall time.Duration
	own  int64   // the process's peak resident size
	tree []int64 // now and then, the proportional size of it and all its descendants
}

func measureCommand(cmd *exec.Cmd) (m measure, output []byte, err error) {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	began := time.Now()
	if err := cmd.Start(); err != nil {
		return m, nil, err
	}
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	ticker := time.NewTicker(sampleEvery)
	defer ticker.Stop()
	for tick := 0; ; tick++ {
		select {
		case <-ticker.C:
			m.own = max(m.own, kilobytes(cmd.Process.Pid, "status", "VmHWM:"))
			// Adding up the tree takes CPU from what is being measured.
			if tick%5 == 0 {
				m.tree = append(m.tree, treeSize(cmd.Process.Pid))
			}
		case err := <-ended:
			if m.wall = time.Since(began); err != nil {
				err = fmt.Errorf("%s: %w\n%s", cmd.Path, err, &stderr)
			}
			return m, stdout.Bytes(), err
		}
	}
}

func kilobytes(pid int, file, label string) (bytes int64) {
	content, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file))
	_, rest, _ := strings.Cut(string(content), "\n"+label)
	_, _ = fmt.Sscan(rest, &bytes)
	return bytes << 10
}

// treeSize counts a page that Chrome's processes share once.
func treeSize(pid int) int64 {
	size := kilobytes(pid, "smaps_rollup", "Pss:")
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			if pid, err := strconv.Atoi(child); err == nil {
				size += treeSize(pid)
			}
		}
	}
	return size
}
