package harvest

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/dredgehq/dredge/jobs"
)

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
		_ = sleep(ctx, max(200*time.Millisecond, 2*w.rest()))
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
			if was := r.state.Swap(&listed[i].State); *was != listed[i].State {
				w.stateChanged(r)
			}
			continue
		}
		if i < 0 {
			w.handBack(r)
		}
		r.ended.Store(true)
		r.network.Close()
		delete(w.runs, id)
	}
	for _, l := range listed {
		if w.runs[l.ID] != nil || w.refused[l.ID] != "" || w.Only != "" && l.ID != w.Only && l.State != jobs.Cancelled {
			continue
		}
		r, err := newRun(w, l)
		if err != nil {
			w.refused[l.ID] = err.Error()
			w.Log.Error("This worker takes no jobs of a run", "run", l.ID, "reason", err)
			if l.ID == w.Only {
				w.stop(err)
			}
			continue
		}
		w.runs[l.ID], fresh = r, append(fresh, r)
		if w.wake(); w.Journal {
			w.Log.Info("Joined a run", "run", l.ID, "collection", r.spec.Collection)
		}
	}
	maps.DeleteFunc(w.refused, func(id, _ string) bool {
		return !slices.ContainsFunc(listed, func(l jobs.Run) bool { return l.ID == id })
	})
	return fresh
}

func (w *Worker) stateChanged(r *run) {
	state := *r.state.Load()
	w.Log.Info("The run is now "+string(state), "run", r.id)
	if w.wake(); state != jobs.Active {
		w.handBack(r)
	}
}

// handBack stops the jobs in hand of a run, since a long list could go on for hours. The caller holds the lock.
func (w *Worker) handBack(r *run) {
	for _, j := range w.jobs {
		if j.run == r {
			j.cancel(context.Canceled)
		}
	}
}
