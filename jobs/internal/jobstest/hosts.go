package jobstest

import (
	"time"

	"github.com/dredgehq/dredge/jobs"
)

var hostCases = map[string]func(*harness){
	"TurnsKeepTheirDistanceAfterIdleTimeToo": func(h *harness) {
		h.open(jobs.Run{ID: "s", Interval: time.Second})
		h.add("s", "h", "a b c d")
		h.claim("a")
		h.dueIn(time.Second, "b")
		h.advance(time.Minute)
		h.claim("c")
		h.dueIn(time.Second, "d")
	},
	"PaceIsSharedByRuns": func(h *harness) {
		h.open(jobs.Run{ID: "s", Interval: time.Second})
		h.add("s", "h", "a")
		h.claim("a")
		h.add("r", "h", "b c")
		h.dueIn(time.Second, "b c")
	},
	"HostThatIsNotDueHoldsUpNoOther": func(h *harness) {
		h.open(jobs.Run{ID: "s", Interval: time.Minute, Priority: 1, HostJobs: 2})
		h.add("s", "h", "a b")
		h.claim("a")
		h.add("s", "h2", "c")
		h.add("r", "h3", "d")
		h.claim("c d")
		h.add("s", "", "e f g")
		h.claim("e f g")
	},
	"HostJobsLimitsLeases": func(h *harness) {
		h.ok(h.q.Update(h.Context(), jobs.Run{ID: "r", HostJobs: 2}))
		h.add("r", "h", "a b c d e f")
		leases := h.claim("a b")
		h.idle(ttl)
		h.ok(h.q.Finish(h.Context(), leases[0], nil))
		h.claim("c")
		h.ok(h.q.Release(h.Context(), leases[1], ttl))
		h.claim("d")
		h.ok(h.q.Update(h.Context(), jobs.Run{ID: "r", HostJobs: 3}))
		h.claim("e")
		h.advance(ttl)
		h.claim("b")
	},
	"ReserveSharesTurnsWithClaims": func(h *harness) {
		h.reserve("h", time.Second, 0, false)
		h.reserve("h", 2*time.Second, time.Second, false)
		h.reserve("other", time.Second, 0, false)
		h.add("r", "h", "a")
		h.dueIn(3*time.Second, "a")
		h.advance(time.Minute)
		h.reserve("h", time.Second, 0, false)
		h.reserve("h", time.Second, time.Second, false)
	},
	"PauseStopsTurnsAndIsNeverShortened": func(h *harness) {
		h.add("r", "h", "a")
		h.ok(h.q.PauseHost(h.Context(), "h", time.Minute))
		h.ok(h.q.PauseHost(h.Context(), "h", time.Second))
		h.reserve("h", time.Hour, time.Minute, true)
		h.dueIn(time.Minute, "a")
	},
	"BriefSlowingDoesNotLastAsLongAsAMildOne": func(h *harness) {
		mild := func(host string) { h.ok(h.q.SlowHost(h.Context(), host, time.Second, time.Hour)) }
		mild("before")
		for _, host := range []string{"before", "after"} {
			h.ok(h.q.SlowHost(h.Context(), host, 40*time.Second, time.Minute))
		}
		mild("after")
		for _, host := range []string{"before", "after"} {
			for _, seconds := range []int{0, 40, 80, 81, 82} {
				h.reserve(host, 0, time.Duration(seconds)*time.Second, false)
			}
		}
	},
	"SlowHostHoldsForItsTimeAndIsNeverLowered": func(h *harness) {
		h.leaseOne()
		h.add("r", "h", "b c d e")
		h.ok(h.q.SlowHost(h.Context(), "h", 4*time.Second, 10*time.Second))
		h.ok(h.q.SlowHost(h.Context(), "h", time.Second, time.Second))
		h.dueIn(4*time.Second, "b")
		h.reserve("h", 0, 4*time.Second, false)
		h.advance(4 * time.Second)
		h.dueIn(4*time.Second, "c d e")

		h.ok(h.q.SlowHost(h.Context(), "h", time.Second, time.Minute))
		h.reserve("h", 0, time.Second, false)
		h.reserve("h", 0, 2*time.Second, false)
	},
}
