package harvest

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dredgehq/dredge/browser"
	"github.com/dredgehq/dredge/jobs"
	"github.com/dredgehq/dredge/storage"
)

const (
	leaseTime = 20 * time.Second
	idlePoll  = 2 * time.Second
	// A job's record is stored while its visitor does the next. This many may be in that state.
	maxStoring = 96
	// While visits take less than quickVisit, this many jobs are claimed ahead.
	claimAhead = 32
	quickVisit = 25 * time.Millisecond
)

// A Worker takes jobs from a queue, and coordinates the runs that nobody else does.
type Worker struct {
	Name        string // unique among the queue's workers
	Queue       jobs.Queue
	Store       *storage.Store
	Browser     *browser.Pool
	Concurrency int
	Version     string
	Log         *slog.Logger
	// Secret looks up the value of ${secret.NAME}.
	Secret func(name string) (string, bool)
	// Only, if set, names the one run whose jobs are taken. Cancelled runs are still wound up.
	Only string
	// Grace is how long jobs in hand may go on once the worker is told to stop.
	Grace time.Duration
	// Patience is how long an outage of the queue or the store may last before Run gives up. 0 is for ever.
	Patience time.Duration

	visitors  *visitors
	stop      context.CancelCauseFunc
	nudge     chan struct{}
	visitTime atomic.Int64 // a running mean, in nanoseconds
	alone     sync.RWMutex // a job that may kill workers holds it for writing
	tasks     sync.WaitGroup

	mu          sync.Mutex
	runs        map[string]*run
	refused     map[string]bool
	jobs        map[string]*job // by token
	visiting    int
	outageSince time.Time
	outageTold  time.Time
}

// Run works until ctx ends, then hands back what it could not finish.
// It returns an error only if the worker cannot go on.
func (w *Worker) Run(ctx context.Context) error {
	w.runs, w.refused, w.jobs = map[string]*run{}, map[string]bool{}, map[string]*job{}
	w.visitors, w.nudge = newVisitors(w), make(chan struct{}, 1)
	w.visitTime.Store(int64(2 * quickVisit))
	claiming, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	w.stop = stop
	working, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()

	var background sync.WaitGroup
	background.Go(func() { w.heartbeat(working) })
	background.Go(func() { w.watchQueue(claiming) })
	background.Go(func() { w.watchRuns(claiming) })
	w.claimJobs(claiming, working)

	overdue := time.AfterFunc(w.Grace, abandon)
	defer overdue.Stop()
	w.tasks.Wait()
	abandon()
	background.Wait()
	w.visitors.closeIdle(func(*visitor) bool { return true })
	for _, r := range w.runs {
		r.network.Close()
	}
	if ctx.Err() != nil {
		return nil
	}
	return context.Cause(claiming)
}

func (w *Worker) wake() {
	select {
	case w.nudge <- struct{}{}:
	default:
	}
}

func (w *Worker) watchQueue(ctx context.Context) {
	for mark := uint64(0); ctx.Err() == nil; {
		next, err := w.Queue.Wait(ctx, mark, idlePoll)
		if mark = next; err != nil {
			_ = sleep(ctx, 500*time.Millisecond)
		}
		w.wake()
		_ = sleep(ctx, 2*time.Millisecond)
	}
}

func (w *Worker) claimJobs(claiming, working context.Context) {
	for claiming.Err() == nil {
		wait := idlePoll
		if claim := w.appetite(); claim.Max > 0 && len(claim.Runs) > 0 {
			// A claim that is cut short may have leased jobs that nobody then hands back.
			leases, next, err := w.Queue.Claim(working, claim)
			for _, lease := range leases {
				w.start(working, lease)
			}
			switch {
			case errors.Is(err, jobs.ErrNoRun):
				_ = sleep(claiming, 50*time.Millisecond)
				continue
			case err != nil:
				w.suffer(err)
				_ = sleep(claiming, 500*time.Millisecond)
				w.renewLeases(working) // first, so that this worker's own claim does not end them
				continue
			case len(leases) > 0:
				continue
			case next > 0:
				wait = min(next, wait)
			}
		}
		timer := time.NewTimer(wait)
		select {
		case <-w.nudge:
		case <-timer.C:
		case <-claiming.Done():
		}
		timer.Stop()
	}
}

// appetite says how many jobs the worker has room for, and of which runs.
func (w *Worker) appetite() jobs.Claim {
	w.mu.Lock()
	defer w.mu.Unlock()
	claim := jobs.Claim{Worker: w.Name, TTL: leaseTime, Max: w.Concurrency - w.visiting}
	paced := false
	for id, r := range w.runs {
		if time.Now().After(r.shunnedUntil) {
			claim.Runs, paced = append(claim.Runs, id), paced || r.spec.Rate > 0
		}
	}
	// Claiming many at once is cheaper, but a turn at a host must be used when it is taken.
	if !paced && time.Duration(w.visitTime.Load()) < quickVisit && w.visiting <= w.Concurrency+claimAhead/2 {
		claim.Max += claimAhead
	}
	claim.Max = min(claim.Max, w.Concurrency+claimAhead+maxStoring-len(w.jobs))
	return claim
}

func (w *Worker) start(ctx context.Context, lease jobs.Lease) {
	j := &job{worker: w, lease: lease, turnTaken: time.Now()}
	ctx, j.cancel = context.WithCancelCause(ctx)
	w.mu.Lock()
	j.run, w.jobs[lease.Token] = w.runs[lease.Run], j
	w.visiting++
	w.mu.Unlock()
	j.leftVisit = sync.OnceFunc(func() {
		w.mu.Lock()
		w.visiting--
		w.mu.Unlock()
		w.wake()
	})
	w.tasks.Go(func() {
		defer j.cancel(nil)
		if lease.Orphaned {
			w.alone.Lock()
			defer w.alone.Unlock()
		} else {
			w.alone.RLock()
			defer w.alone.RUnlock()
		}
		j.do(ctx)
		w.mu.Lock()
		delete(w.jobs, lease.Token)
		w.mu.Unlock()
		w.wake()
	})
}

// heartbeat renews the worker's leases and seats, and stops the jobs whose leases are lost.
func (w *Worker) heartbeat(ctx context.Context) {
	for sleep(ctx, leaseTime/5) == nil {
		w.renewLeases(ctx)
		w.visitors.tend(ctx)
	}
}

func (w *Worker) renewLeases(ctx context.Context) {
	w.mu.Lock()
	inHand := maps.Clone(w.jobs)
	w.mu.Unlock()
	var leases []jobs.Lease
	for _, j := range inHand {
		leases = append(leases, j.lease)
	}
	if len(leases) == 0 {
		return
	}
	lost, _ := w.Queue.Extend(ctx, leaseTime, leases...)
	for _, lease := range lost {
		inHand[lease.Token].cancel(jobs.ErrLeaseLost)
	}
}

// watchRuns learns of new runs, and forgets those that have ended.
func (w *Worker) watchRuns(ctx context.Context) {
	var coordinators sync.WaitGroup
	defer coordinators.Wait()
	for mark := uint64(0); ctx.Err() == nil; {
		listed, err := w.Queue.Runs(ctx)
		if err != nil && ctx.Err() == nil {
			w.suffer(err)
		}
		if err == nil {
			for _, r := range w.learnRuns(listed) {
				coordinators.Go(func() { w.coordinate(ctx, r) })
			}
		}
		_ = sleep(ctx, 200*time.Millisecond)
		mark, _ = w.Queue.Wait(ctx, mark, idlePoll)
	}
}

// learnRuns returns the runs that are new to this worker, or whose settings have changed.
func (w *Worker) learnRuns(listed []jobs.Run) (fresh []*run) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for id, r := range w.runs {
		i := slices.IndexFunc(listed, func(l jobs.Run) bool { return l.ID == id })
		if i >= 0 && string(listed[i].Spec) == r.rawSpec {
			r.state.Store(&listed[i].State)
			continue
		}
		r.ended.Store(true)
		r.network.Close()
		delete(w.runs, id)
	}
	for _, l := range listed {
		if w.runs[l.ID] != nil || w.refused[l.ID] || w.Only != "" && l.ID != w.Only && l.State != jobs.Cancelled {
			continue
		}
		r, err := newRun(w, l)
		if err != nil {
			w.refused[l.ID] = true
			w.Log.Error("This worker takes no jobs of a run", "run", l.ID, "reason", err)
			if l.ID == w.Only {
				w.stop(err)
			}
			continue
		}
		w.runs[l.ID], fresh = r, append(fresh, r)
		w.wake()
	}
	return fresh
}

// suffer notes an error of the queue or the store, which uses up no job's attempts.
func (w *Worker) suffer(err error) {
	if errors.Is(err, context.Canceled) {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	now := time.Now()
	if w.outageSince.IsZero() || now.Sub(w.outageTold) > time.Minute {
		w.outageSince = now
	}
	if now.Sub(w.outageTold) > 15*time.Second {
		w.outageTold = now
		w.Log.Warn("Waiting for an outage to end", "reason", err)
	}
	if w.Patience > 0 && now.Sub(w.outageSince) > w.Patience {
		w.stop(err)
	}
}

// recovered notes that a job has gone all the way through the store and the queue.
func (w *Worker) recovered() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.outageSince = time.Time{}
}

// persist repeats a call until the outage that keeps it from succeeding is over.
func (w *Worker) persist(ctx context.Context, call func() error) error {
	for wait := 100 * time.Millisecond; ; wait = min(2*wait, 2*time.Second) {
		err := call()
		if !outage(err) {
			return err
		}
		if w.suffer(err); sleep(ctx, wait) != nil {
			return err
		}
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	if d <= 0 {
		return context.Cause(ctx)
	}
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
