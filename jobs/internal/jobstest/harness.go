// Package jobstest is the suite and the benchmark that every back end of the queue runs.
package jobstest

import (
	"errors"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/dredgehq/dredge/jobs"
	"github.com/dredgehq/dredge/jobs/internal/backend"
)

// A Backend makes an empty queue on the given clock, and returns a function
// that connects to it as another process would. Silence stands for backend.Silence.
type Backend func(t *testing.T, now func() time.Time, silence time.Duration) (connect func() jobs.Queue)

// Run checks each of the queue's promises.
func Run(t *testing.T, b Backend) {
	// These cases move the clock in leaps that stand for no outage.
	run(t, b, 1000*ttl, runCases, jobCases, leaseCases, hostCases, waitCases, statusCases)
	run(t, b, backend.Silence, outageCases)
}

func run(t *testing.T, b Backend, silence time.Duration, groups ...map[string]func(*harness)) {
	for _, cases := range groups {
		for name, check := range cases {
			t.Run(name, func(t *testing.T) {
				h := &harness{T: t}
				h.clock.Store(time.Date(2030, 1, 2, 3, 4, 5, 678901000, time.UTC).UnixMicro())
				connect := b(t, h.now, silence)
				h.connect = func() jobs.Queue {
					q := connect()
					t.Cleanup(func() { h.ok(q.Close()) })
					return q
				}
				h.q = h.connect()
				h.open(jobs.Run{ID: "r"})
				check(h)
			})
		}
	}
}

const ttl = time.Hour

// binary is what text encodings, JSON and C strings each get wrong.
const binary = "\x00\xff\xfe{}:'\"\r\n\x00é"

// A harness starts with one run, "r", which has no pace.
type harness struct {
	*testing.T
	q       jobs.Queue
	connect func() jobs.Queue
	clock   atomic.Int64
}

func (h *harness) now() time.Time          { return time.UnixMicro(h.clock.Load()).UTC() }
func (h *harness) advance(d time.Duration) { h.clock.Add(d.Microseconds()) }

func (h *harness) ok(err error) {
	h.Helper()
	h.is(err, nil)
}

func (h *harness) is(err, want error) {
	h.Helper()
	if !errors.Is(err, want) {
		h.Fatalf("error = %v, want %v", err, want)
	}
}

func equal[T any](h *harness, got, want T) {
	h.Helper()
	if !reflect.DeepEqual(got, want) {
		h.Fatalf("got  %+v\nwant %+v", got, want)
	}
}

// must unwraps a result. The panic's trace gives the place of an error.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func errorOf[T any](_ T, err error) error          { return err }
func errorOf2[T, U any](_ T, _ U, err error) error { return err }

func (h *harness) open(r jobs.Run) {
	h.Helper()
	r.Name = "name of " + r.ID
	h.ok(errorOf2(h.q.Open(h.Context(), r)))
}

// add queues a job for each word of keys.
func (h *harness) add(run, host, keys string) {
	h.Helper()
	var list []jobs.Job
	for key := range strings.FieldsSeq(keys) {
		list = append(list, jobs.Job{Key: key, Host: host})
	}
	equal(h, must(h.q.Add(h.Context(), run, nil, list...)), len(list))
}

func (h *harness) claimWith(c jobs.Claim) []jobs.Lease {
	h.Helper()
	c.TTL = ttl
	leases, _, err := h.q.Claim(h.Context(), c)
	h.ok(err)
	return leases
}

func keysOf(leases []jobs.Lease) string {
	var keys []string
	for _, l := range leases {
		keys = append(keys, l.Key)
	}
	return strings.Join(keys, " ")
}

// claim takes all that it can, which must be the given keys in their order.
func (h *harness) claim(keys string) []jobs.Lease {
	h.Helper()
	leases := h.claimWith(jobs.Claim{Worker: "w", Max: 100})
	equal(h, keysOf(leases), keys)
	return leases
}

// leaseOne adds job "a" to run "r" and claims it.
func (h *harness) leaseOne() jobs.Lease {
	h.Helper()
	h.add("r", "h", "a")
	return h.claim("a")[0]
}

// idle checks that nothing can be claimed, and the time until something may be.
func (h *harness) idle(want time.Duration) {
	h.Helper()
	leases, next, err := h.q.Claim(h.Context(), jobs.Claim{Worker: "w", Max: 100, TTL: ttl})
	h.ok(err)
	equal(h, keysOf(leases), "")
	equal(h, next, want)
}

// dueIn checks that keys can be claimed after d and no sooner.
func (h *harness) dueIn(d time.Duration, keys string) []jobs.Lease {
	h.Helper()
	h.idle(d)
	h.advance(d - time.Microsecond)
	h.idle(time.Microsecond)
	h.advance(time.Microsecond)
	return h.claim(keys)
}

func (h *harness) counts(want jobs.Counts) {
	h.Helper()
	equal(h, must(h.q.Counts(h.Context(), "r")), want)
}

func (h *harness) logged(want ...jobs.Entry) {
	h.Helper()
	equal(h, must(h.q.Log(h.Context(), "r", 0, 100)), want)
}

func (h *harness) reserve(host string, interval, wantWait time.Duration, wantPaused bool) {
	h.Helper()
	wait, paused, err := h.q.Reserve(h.Context(), host, interval)
	h.ok(err)
	equal(h, wait, wantWait)
	equal(h, paused, wantPaused)
}

func (h *harness) hold(s jobs.Seat, want bool) {
	h.Helper()
	equal(h, must(h.q.Hold(h.Context(), s, time.Minute)), want)
}

// lost checks that nothing can be done with a lease.
func (h *harness) lost(l jobs.Lease) {
	h.Helper()
	h.is(h.q.Finish(h.Context(), l, []byte("late"), jobs.Job{Key: "late"}), jobs.ErrLeaseLost)
	h.is(h.q.Fail(h.Context(), l, jobs.Failure{Final: true}), jobs.ErrLeaseLost)
	h.is(h.q.Release(h.Context(), l, 0), jobs.ErrLeaseLost)
	equal(h, must(h.q.Extend(h.Context(), ttl, l)), []jobs.Lease{l})
}
