package jobstest

import (
	"time"

	"github.com/dredgehq/dredge/jobs"
	"github.com/dredgehq/dredge/jobs/internal/backend"
)

// live lets time pass while a worker asks in vain for work.
func (h *harness) live(d time.Duration) {
	h.Helper()
	for ; d > 0; d -= time.Second {
		h.claim("")
		h.advance(time.Second)
	}
}

var outageCases = map[string]func(*harness){
	"OutageCostsNoAttempt": func(h *harness) {
		l := h.leaseOne()
		for range 2 * jobs.MaxAttempts {
			h.advance(5 * ttl)
			equal(h, len(must(h.q.Runs(h.Context()))), 1) // a queue that can be read may still refuse renewals
			h.idle(ttl - backend.Pulse)
			equal(h, must(h.q.Extend(h.Context(), ttl, l)), nil)
		}
		h.ok(h.q.Release(h.Context(), l, 0))
		l = h.claim("a")[0]
		equal(h, l.Attempt, 1)
		equal(h, l.Orphaned, false)
	},
	"DeadWorkersLeaseRunsOutAfterTheOutage": func(h *harness) {
		must(h.q.Extend(h.Context(), 10*time.Second, h.leaseOne()))
		h.live(3 * time.Second)
		h.claim("")
		h.advance(ttl)
		h.live(7*time.Second - backend.Pulse)
		l := h.claim("a")[0]
		equal(h, l.Attempt, 2)
		equal(h, l.Orphaned, true)
	},
	"OutageEndsNoSeat": func(h *harness) {
		seat := func(holder string) jobs.Seat { return jobs.Seat{Run: "r", Limit: 1, Holder: holder} }
		h.hold(seat("a"), true)
		h.advance(ttl)
		h.hold(seat("b"), false)
		h.live(time.Minute - backend.Pulse - time.Second)
		h.hold(seat("b"), false)
		h.advance(time.Second)
		h.hold(seat("b"), true)
	},
	"DelaysAndPausesPassDuringAnOutage": func(h *harness) {
		h.ok(h.q.Release(h.Context(), h.leaseOne(), time.Minute))
		h.ok(h.q.PauseHost(h.Context(), "h", time.Minute))
		h.advance(time.Minute)
		h.claim("a")
	},
}
