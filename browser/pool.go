// Package browser drives Chrome: a pool of processes, tabs with their own
// cookies, form controls, waiting for a page, and its renditions.
//
// It knows no selectors. A Page is a snapshot of the DOM as an HTML tree, and
// actions take that tree's nodes.
package browser

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/chromedp/chromedp"
)

const (
	tabsPerProcess = 8
	// Chrome's own process grows a little with each tab, so it is replaced after this many.
	tabsPerLifetime = 40
)

// Options configure a Pool.
type Options struct {
	// Chrome is the program's path, or the ws:// address of one that runs elsewhere. If empty, Find chooses.
	Chrome string
	// Warn receives what a user should know, such as a sandbox that cannot run.
	Warn func(message string)
}

// A Pool starts Chrome when a tab is first needed, and replaces a process that
// dies, hangs or has grown old. It is safe for concurrent use.
type Pool struct {
	options Options
	patient patience
	flags   []chromedp.ExecAllocatorOption // these overrule the usual switches

	mu        sync.Mutex
	processes []*process
	version   string
	noSandbox bool
	closed    bool
	stopping  sync.WaitGroup
}

// NewPool returns a pool that has not started Chrome yet.
func NewPool(o Options) *Pool {
	if o.Warn == nil {
		o.Warn = func(string) {}
	}
	return &Pool{options: o}
}

// Version names the Chrome in use, or is empty if none was started.
func (p *Pool) Version() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.version
}

// Open returns a new tab that shares no cookies or storage with another.
func (p *Pool) Open(ctx context.Context, o TabOptions) (*Tab, error) {
	proc, err := p.acquire(ctx)
	if err != nil {
		return nil, err
	}
	tab, err := openTab(ctx, p, proc, o)
	if err != nil {
		p.release(proc, ctx.Err() == nil)
		return nil, err
	}
	return tab, nil
}

func (p *Pool) acquire(ctx context.Context) (*process, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, errors.New("the browser pool is closed")
	}
	for _, proc := range slices.Clone(p.processes) {
		if proc.ctx.Err() != nil {
			proc.retired = true
			p.stopIfUnused(proc)
		}
	}
	i := slices.IndexFunc(p.processes, func(proc *process) bool { return !proc.retired && proc.tabs < tabsPerProcess })
	if i < 0 {
		proc, err := p.launch(ctx)
		if err != nil {
			return nil, err
		}
		i, p.processes, p.version = len(p.processes), append(p.processes, proc), proc.version
	}
	proc := p.processes[i]
	proc.tabs++
	proc.opened++
	proc.retired = proc.opened >= tabsPerLifetime
	return proc, nil
}

// release ends a tab's use of a process. A suspect process gets no new tabs.
func (p *Pool) release(proc *process, suspect bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	proc.tabs--
	proc.retired = proc.retired || suspect
	p.stopIfUnused(proc)
}

func (p *Pool) stopIfUnused(proc *process) {
	if i := slices.Index(p.processes, proc); i >= 0 && proc.retired && proc.tabs == 0 {
		p.processes = slices.Delete(p.processes, i, i+1)
		p.stopping.Go(proc.stop)
	}
}

// Close ends every Chrome process and removes their profiles.
func (p *Pool) Close() {
	p.mu.Lock()
	p.closed = true
	for _, proc := range p.processes {
		p.stopping.Go(proc.stop)
	}
	p.processes = nil
	p.mu.Unlock()
	p.stopping.Wait()
}
