package jobstest

import (
	"time"

	"github.com/dredgehq/dredge/jobs"
)

var statusCases = map[string]func(*harness){
	"NoticesAreReplacedTakenDownAndRunOut": func(h *harness) {
		post := func(name, data string, ttl time.Duration) { h.ok(h.q.Post(h.Context(), name, []byte(data), ttl)) }
		other := h.connect()
		equal(h, must(other.Notices(h.Context())), map[string][]byte{})
		post("a", "old", time.Hour)
		post("a", "new", time.Minute)
		post(binary, binary, time.Hour)
		post("empty", "", time.Hour)
		post("down", "d", time.Hour)
		post("down", "", 0)
		want := map[string][]byte{"a": []byte("new"), binary: []byte(binary), "empty": nil}
		equal(h, must(other.Notices(h.Context())), want)
		h.advance(time.Minute)
		delete(want, "a")
		equal(h, must(other.Notices(h.Context())), want)
	},
	"NoticesWakeNobody": func(h *harness) {
		for range 10 {
			mark := h.settle(h.q)
			h.ok(h.q.Post(h.Context(), "a", nil, time.Hour))
			if h.settle(h.q) == mark {
				return
			}
		}
		h.Fatal("Post ends Wait")
	},
	"HostsAreCountedBusiestFirst": func(h *harness) {
		type hosts = []jobs.HostCounts
		ctx := h.Context()
		h.add("r", "h", "a b c d")
		leases := h.claim("a b c d")
		h.ok(h.q.Release(ctx, leases[0], time.Minute))
		h.ok(h.q.Fail(ctx, leases[1], jobs.Failure{Final: true}))
		h.add("r", "paused", "e f g")
		h.add("r", "slow", "i")
		h.add("r", "", "j")
		h.ok(h.q.PauseHost(ctx, "paused", time.Minute))
		h.ok(h.q.SlowHost(ctx, "slow", time.Second, time.Minute))
		h.advance(time.Second)
		want := hosts{
			{Host: "h", Waiting: 1, Leased: 2},
			{Host: "paused", Waiting: 3, Paused: 59 * time.Second},
			{Host: "slow", Waiting: 1, Interval: time.Second},
		}
		equal(h, must(h.q.Hosts(ctx, "r", 9)), want)
		equal(h, must(h.q.Hosts(ctx, "r", 2)), want[:2])
		equal(h, must(h.q.Hosts(ctx, "r", 0)), nil)

		h.ok(h.q.Finish(ctx, leases[2], nil))
		h.ok(h.q.Finish(ctx, leases[3], nil))
		must(h.q.Revive(ctx, "r"))
		h.advance(time.Minute)
		equal(h, must(h.q.Hosts(ctx, "r", 9)), hosts{{Host: "paused", Waiting: 3}, {Host: "h", Waiting: 2}, {Host: "slow", Waiting: 1}})
		for _, l := range h.claimWith(jobs.Claim{Max: 9}) {
			h.ok(h.q.Finish(ctx, l, nil))
		}
		equal(h, must(h.q.Hosts(ctx, "r", 9)), nil)
		h.is(errorOf(h.q.Hosts(ctx, "x", 9)), jobs.ErrNoRun)
	},
	"SoundSettingsGiveNoWarning": func(h *harness) { equal(h, h.q.Warnings(h.Context()), nil) },
}
