package redis

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/dredgehq/dredge/jobs"
	"github.com/dredgehq/dredge/jobs/internal/backend"
)

type claiming struct {
	jobs.Claim
	leases []jobs.Lease
	next   time.Duration
}

func (q *queue) Claim(ctx context.Context, want jobs.Claim) ([]jobs.Lease, time.Duration, error) {
	if err := backend.CheckClaim(want); err != nil {
		return nil, 0, err
	}
	c := &claiming{Claim: want}
	c.Max = min(max(c.Max, 0), chunkJobs)
	group := fmt.Sprintf("%d %q", c.TTL, slices.Sorted(slices.Values(c.Runs)))
	err := q.claims.do(&batched[*claiming]{ctx: ctx, item: c, group: group, jobs: c.Max})
	if err != nil || len(c.leases) > 0 {
		return c.leases, 0, err
	}
	return nil, c.next, nil
}

// sendClaims keeps its ticket when it fails. The next claim then collects any
// leases that were given, and a lost reply costs those jobs no attempt.
func (q *queue) sendClaims(ctx context.Context, claims []*claiming) error {
	args := []any{backend.Micros(q.silence), backend.Micros(claims[0].TTL), backend.Token(), len(claims)}
	for _, c := range claims {
		args = append(args, c.Worker, c.Max)
	}
	for _, run := range claims[0].Runs {
		args = append(args, run)
	}
	r, err := q.callWith(ctx, q.claimTicket, claimScript, args...)
	if err != nil {
		return err
	}
	q.claimTicket.serial++
	for _, c := range claims {
		c.next = backend.Duration(r.number(0))
	}
	for i := range r.list(1) {
		l := r.list(1).list(i)
		c := claims[l.count(8)]
		c.leases = append(c.leases, jobs.Lease{
			Run: l.text(0), Job: jobs.Job{Key: l.text(1), Host: l.text(2), Priority: l.count(3), Data: l.bytes(4)},
			Attempt: l.count(5), Token: l.text(6), Orphaned: l.flag(7),
		})
	}
	return nil
}

type finishing struct {
	args []any
	held bool
}

func (q *queue) Finish(ctx context.Context, l jobs.Lease, outcome []byte, next ...jobs.Job) error {
	if err := backend.CheckJobs(outcome, next); err != nil {
		return err
	}
	f := &finishing{args: appendJobs([]any{l.Run, l.Key, l.Token, outcome}, next)}
	size := len(outcome)
	for _, j := range next {
		size += len(j.Key) + len(j.Data)
	}
	err := q.finishes.do(&batched[*finishing]{ctx: ctx, item: f, jobs: 1 + len(next), bytes: size})
	if err == nil && !f.held {
		return jobs.ErrLeaseLost
	}
	return err
}

func (q *queue) sendFinishes(ctx context.Context, finishes []*finishing) error {
	var args []any
	for _, f := range finishes {
		args = append(args, f.args...)
	}
	held, err := q.call(ctx, finishScript, args...)
	for i, f := range finishes {
		f.held = held.flag(i)
	}
	return err
}
