package harvest

import (
	"context"
	"errors"
	"time"
)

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
