package harvest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/dredgehq/dredge/jobs"
	"github.com/dredgehq/dredge/storage"
)

// Progress says where a run stands.
type Progress struct {
	Records  int
	Expected int // as far as the site has said; 0 if it has not
	Searches int
	Failed   int
	Jobs     jobs.Counts
}

// A StoppedError means that a run is paused by a fault that has to be mended first.
type StoppedError struct{ Reason string }

func (e *StoppedError) Error() string { return e.Reason }

// A Watch reads a run's log to tell its progress.
type Watch struct {
	queue    jobs.Queue
	run      string
	tally    *tally
	position int64
	lists    map[mark]bool
	progress Progress
	size     int
	totals   int
}

// NewWatch returns a watch that has read nothing yet.
func NewWatch(queue jobs.Queue, run string) *Watch {
	return &Watch{queue: queue, run: run, tally: newTally(), lists: map[mark]bool{}}
}

// Update catches up with the run.
func (w *Watch) Update(ctx context.Context) (Progress, error) {
	for {
		entries, err := w.queue.Log(ctx, w.run, w.position, logBatch)
		if err != nil {
			return w.progress, err
		}
		for _, e := range entries {
			w.read(e)
		}
		if len(entries) < logBatch {
			break
		}
	}
	counts, err := w.queue.Counts(ctx, w.run)
	if err == nil {
		w.progress = Progress{Records: len(w.tally.records), Expected: max(w.size, w.totals), Searches: len(w.lists), Failed: len(w.tally.failures), Jobs: counts}
	}
	return w.progress, err
}

func (w *Watch) read(e jobs.Entry) {
	o, _ := w.tally.add(e)
	w.position++
	if o.Size != nil && o.Size.Total != nil {
		w.size = o.Size.Total.N
	}
	if r := o.Result; r != nil && r.Task.Options == nil && r.Task.List == "" {
		w.lists[markOf(e.Key)] = true
		if r.Total != nil && len(r.Task.Set) == 0 {
			w.totals = r.Total.N
		}
	}
}

// Follow reports a run's progress until it has ended, and returns its summary.
// It waits out an outage of the queue or the store.
func Follow(ctx context.Context, queue jobs.Queue, store *storage.Store, run jobs.Run, report func(Progress)) (Summary, error) {
	spec, err := SpecOf(run)
	if err != nil {
		return Summary{}, err
	}
	watch := NewWatch(queue, run.ID)
	for mark := uint64(0); ; {
		progress, err := watch.Update(ctx)
		if errors.Is(err, jobs.ErrNoRun) {
			var s Summary
			if s, err = ReadSummary(ctx, store, spec.Collection, run.ID); errors.Is(err, fs.ErrNotExist) {
				return s, fmt.Errorf("run %s has vanished from the queue, as when Redis restarts without `appendonly yes`; what it stored is safe, and the same command starts it anew", run.ID)
			} else if err == nil {
				return s, nil
			}
		}
		if err != nil && !outage(err) {
			return Summary{}, err
		}
		if stopped := watch.tally.stopped; stopped != "" && progress.Records > 0 {
			return Summary{}, &StoppedError{stopped}
		}
		report(progress)
		pause := 25 * time.Millisecond
		if err != nil {
			pause = 500 * time.Millisecond
		}
		if err := sleep(ctx, pause); err != nil {
			return Summary{}, err
		}
		mark, _ = queue.Wait(ctx, mark, 500*time.Millisecond)
	}
}
