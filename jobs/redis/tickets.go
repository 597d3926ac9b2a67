package redis

import (
	"context"
	"sync"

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
	mu         sync.Mutex
	slots      int
	free       []ticket
	unanswered map[string][]ticket
}

// take returns a ticket that was kept under purpose, or else a new one.
func (ts *tickets) take(purpose string) ticket {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if kept := ts.unanswered[purpose]; len(kept) > 0 {
		if ts.unanswered[purpose] = kept[1:]; len(kept) == 1 {
			delete(ts.unanswered, purpose)
		}
		return kept[0]
	}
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

// keep saves the ticket of a call that may have taken effect, for the next with the same purpose.
func (ts *tickets) keep(purpose string, t ticket) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if ts.unanswered == nil {
		ts.unanswered = map[string][]ticket{}
	}
	ts.unanswered[purpose] = append(ts.unanswered[purpose], t)
}

func (ts *tickets) used() bool {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	return ts.slots > 0
}

func (q *queue) callWith(ctx context.Context, t ticket, s *goredis.Script, args ...any) (reply, error) {
	return q.call(ctx, s, append([]any{q.id, t.slot, t.serial}, args...)...)
}

// callOnce runs a script that must not take effect twice.
func (q *queue) callOnce(ctx context.Context, s *goredis.Script, args ...any) (reply, error) {
	t := q.tickets.take("")
	defer q.tickets.giveBack(t)
	return q.callWith(ctx, t, s, args...)
}
