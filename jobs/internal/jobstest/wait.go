package jobstest

import (
	"context"
	"time"

	"github.com/dredgehq/dredge/jobs"
)

// settle returns a mark that no earlier change is still to move.
func (h *harness) settle(q jobs.Queue) (mark uint64) {
	for range 50 {
		next := must(q.Wait(h.Context(), mark, 70*time.Millisecond))
		if next == mark {
			return mark
		}
		mark = next
	}
	h.Fatal("Wait keeps returning though nothing changes")
	return 0
}

// woken fails unless Wait returns before its limit.
func (h *harness) woken(q jobs.Queue, mark uint64) uint64 {
	h.Helper()
	ctx, cancel := context.WithTimeout(h.Context(), 20*time.Second)
	defer cancel()
	next, err := q.Wait(ctx, mark, time.Hour)
	h.ok(err)
	return next
}

var waitCases = map[string]func(*harness){
	"WaitSeesAnotherProcessesChanges": func(h *harness) {
		ctx, other := h.Context(), h.connect()
		h.woken(other, 0)
		h.add("r", "h", "a b c")
		leases := h.claim("a b c")
		for _, change := range []func() error{
			func() error { return errorOf(h.q.Add(ctx, "r", nil, jobs.Job{Key: "d"})) },
			func() error { return h.q.Finish(ctx, leases[0], nil) },
			func() error { return h.q.Release(ctx, leases[1], 0) },
			func() error { return h.q.Fail(ctx, leases[2], jobs.Failure{Final: true}) },
			func() error { return errorOf(h.q.Revive(ctx, "r")) },
			func() error { return h.q.SetState(ctx, "r", jobs.Paused) },
			func() error { return h.q.Forget(ctx, "r") },
		} {
			mark := h.settle(other)
			h.ok(change())
			h.woken(other, mark)
		}
	},
	"WaitMissesNoChangeOfABurst": func(h *harness) {
		mark := h.settle(h.q)
		for range 10 {
			must(h.q.Add(h.Context(), "r", []byte("note")))
			mark = h.woken(h.q, mark)
		}
	},
	"IdleClaimsWakeNobody": func(h *harness) {
		h.leaseOne()
		var mark uint64
		for range 10 {
			mark = h.settle(h.q)
			h.idle(ttl)
			if h.settle(h.q) == mark {
				return
			}
		}
		h.Fatal("a claim that finds nothing ends Wait, so idle workers would spin")
	},
	"WaitEndsWithItsContext": func(h *harness) {
		ctx, cancel := context.WithTimeout(h.Context(), time.Millisecond)
		defer cancel()
		var mark uint64
		var err error
		for err == nil {
			mark, err = h.q.Wait(ctx, mark, time.Hour)
		}
		h.is(err, context.DeadlineExceeded)
	},
}
