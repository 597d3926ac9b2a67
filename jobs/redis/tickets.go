package redis

import (
	"context"
	"sync"
	"sync/atomic"

	goredis "github.com/redis/go-redis/v9"
)

// A ticket lets a script know that it has already run: go-redis sends it again
// when a reply is lost. Redis keeps the last reply of each slot, so its memory
// grows with the calls in flight and not with their rate.
type ticket struct {
	slot   int
	serial int64
}

type tickets struct {
	mu    sync.Mutex
	slots int
	free  []ticket
	used  atomic.Bool
}

// take never gives slot 0, which belongs to claims.
func (ts *tickets) take() ticket {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if n := len(ts.free) - 1; n >= 0 {
		t := ts.free[n]
		ts.free = ts.free[:n]
		t.serial++
		return t
	}
	ts.slots++
	return ticket{slot: ts.slots}
}

func (ts *tickets) giveBack(t ticket) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	ts.free = append(ts.free, t)
}

func (q *queue) callWith(ctx context.Context, t ticket, s *goredis.Script, args ...any) (reply, error) {
	q.tickets.used.Store(true)
	return q.call(ctx, s, append([]any{q.id, t.slot, t.serial}, args...)...)
}

// callOnce runs a script that must not take effect twice.
func (q *queue) callOnce(ctx context.Context, s *goredis.Script, args ...any) (reply, error) {
	t := q.tickets.take()
	defer q.tickets.giveBack(t)
	return q.callWith(ctx, t, s, args...)
}
