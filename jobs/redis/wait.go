package redis

import (
	"context"
	"time"

	"github.com/dredgehq/dredge/jobs/internal/backend"
)

// quiet is the time after an announcement in which scripts make no other,
// however many workers there are.
const quiet = 20 * time.Millisecond

func (q *queue) Wait(ctx context.Context, mark uint64, limit time.Duration) (uint64, error) {
	q.listen.Do(func() { q.listening.Go(q.relay) })
	next, changed := q.signal.Mark()
	if next != mark {
		return next, nil
	}
	select {
	case <-changed:
	case <-time.After(limit):
	case <-ctx.Done():
		return mark, ctx.Err()
	case <-q.closing:
		return mark, backend.ErrClosed
	}
	next, _ = q.signal.Mark()
	return next, nil
}

// relay raises the signal at each announcement, and again when its quiet time
// is over, for the changes that it hid. A subscription counts as an
// announcement, since any number were missed while there was none.
func (q *queue) relay() {
	subscription := q.client.Subscribe(context.Background(), root+"changed")
	defer func() { _ = subscription.Close() }()
	events := subscription.ChannelWithSubscriptions()
	var quietOver <-chan time.Time
	for {
		select {
		case _, ok := <-events:
			if !ok {
				return
			}
			quietOver = time.After(quiet + 2*time.Millisecond) // Redis rounds to milliseconds
		case <-quietOver:
		case <-q.closing:
			return
		}
		q.signal.Raise()
	}
}
