package harvest

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/dredgehq/dredge/internal/fetch"
	"github.com/dredgehq/dredge/internal/weburl"
)

const (
	// A job waits out a pause of its host up to this long, and is otherwise handed back.
	maxPauseInJob = 2 * time.Minute
	maxRetryAfter = 6 * time.Hour
	// How long the queue's word that a host may be visited stays good.
	turnLife = 100 * time.Millisecond
)

// turn waits until the job may start a request to a URL's host.
func (j *job) turn(ctx context.Context, url string) error {
	host, interval := weburl.Host(url), j.run.spec.interval()
	// The claim took the job's first turn.
	if first := !j.turnUsed; first && host == j.lease.Host && time.Since(j.turnTaken) < max(turnLife, interval/2) {
		j.turnUsed = true
		return nil
	}
	for j.turnUsed = true; ; {
		var wait time.Duration
		var paused bool
		err := j.worker.persist(ctx, func() (err error) {
			wait, paused, err = j.worker.Queue.Reserve(ctx, host, interval)
			return err
		})
		if err != nil {
			return err
		}
		if paused && wait > maxPauseInJob {
			return laterError{why: fmt.Sprintf("%s is paused for %s", host, wait.Round(time.Second))}
		}
		if err := sleep(ctx, wait); err != nil || !paused {
			return err
		}
	}
}

// heed pauses a host, for all workers, if an error is its request to slow down.
func (j *job) heed(ctx context.Context, err error) {
	status, ok := errors.AsType[*fetch.StatusError](err)
	if !ok || status.Status != http.StatusTooManyRequests && status.Status != http.StatusServiceUnavailable {
		return
	}
	if status.RetryAfter > 0 {
		_ = j.worker.Queue.PauseHost(ctx, weburl.Host(status.URL), min(status.RetryAfter, maxRetryAfter))
	}
}

// fetch sends one of the job's requests when its turn has come. The answer may have any status.
func (j *job) fetch(ctx context.Context, r fetch.Request) (*fetch.Response, error) {
	if err := j.visitor.takeCookies(ctx); err != nil {
		return nil, err
	}
	if err := j.turn(ctx, r.URL); err != nil {
		return nil, err
	}
	resp, err := j.visitor.net.Do(ctx, r)
	if err == nil {
		j.heed(ctx, resp.Err())
	}
	return resp, err
}
