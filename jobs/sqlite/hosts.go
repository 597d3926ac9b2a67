package sqlite

import (
	"context"
	"time"

	"github.com/dredgehq/dredge/jobs/internal/backend"
)

type pace struct {
	last, next, pausedUntil, slow, slowUntil, mild, mildUntil int64
}

type host struct {
	pace
	stored pace
}

// host returns a host's pace. That of "" is never kept, so it is always due.
func (t *tx) host(name string) *host {
	h := t.hosts[name]
	if h == nil {
		h = &host{}
		if name != "" {
			t.one("load-host", []any{name}, &h.last, &h.next, &h.pausedUntil, &h.slow, &h.slowUntil, &h.mild, &h.mildUntil)
			h.stored = h.pace
			t.hosts[name] = h
		}
	}
	return h
}

func (t *tx) saveHosts() {
	for name, h := range t.hosts {
		if h.pace != h.stored {
			t.exec("save-host", name, h.last, h.next, h.pausedUntil, h.slow, h.slowUntil, h.mild, h.mildUntil)
		}
	}
}

func (p *pace) due() int64 { return max(p.next, p.pausedUntil) }

// takeTurn counts from now at the earliest, so that idle time earns no burst.
func (p *pace) takeTurn(now, interval int64) {
	p.last = max(now, p.next)
	p.next = p.last + max(interval, p.slowing(p.last))
}

// slowing is the interval that SlowHost imposes at a time.
func (p *pace) slowing(at int64) (interval int64) {
	if at < p.slowUntil {
		interval = p.slow
	}
	if at < p.mildUntil {
		interval = max(interval, p.mild)
	}
	return interval
}

// slowDown keeps the longest interval apart from milder ones that outlast it,
// so that a minute's back-off does not last as long as a day's crawl delay.
func (p *pace) slowDown(now, interval, until int64) {
	p.next = max(p.next, min(p.last+interval, until))
	if p.slowUntil <= now || interval > p.slow || interval == p.slow && until > p.slowUntil {
		p.slow, p.slowUntil, interval, until = interval, until, p.slow, p.slowUntil
	}
	if p.mildUntil <= p.slowUntil && p.mild <= p.slow || p.mildUntil <= now {
		p.mild, p.mildUntil = 0, 0
	}
	if until > p.slowUntil {
		p.mild, p.mildUntil = max(p.mild, interval), max(p.mildUntil, until)
	}
}

func (q *queue) Reserve(ctx context.Context, name string, interval time.Duration) (wait time.Duration, paused bool, err error) {
	err = q.write(ctx, unsynced, func(t *tx) error {
		h := t.host(name)
		if paused = h.pausedUntil > t.now; paused {
			wait = backend.Duration(h.pausedUntil - t.now)
			return nil
		}
		h.takeTurn(t.now, backend.Micros(interval))
		wait = backend.Duration(h.last - t.now)
		return nil
	})
	if err != nil {
		return 0, false, err
	}
	return wait, paused, nil
}

func (q *queue) PauseHost(ctx context.Context, name string, d time.Duration) error {
	return q.write(ctx, unsynced, func(t *tx) error {
		h := t.host(name)
		h.pausedUntil = max(h.pausedUntil, t.now+backend.Micros(d))
		return nil
	})
}

func (q *queue) SlowHost(ctx context.Context, name string, interval, d time.Duration) error {
	return q.write(ctx, unsynced, func(t *tx) error {
		t.host(name).slowDown(t.now, backend.Micros(interval), t.now+backend.Micros(d))
		return nil
	})
}
