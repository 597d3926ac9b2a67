package sqlite

import (
	"context"
	"time"

	"github.com/dredgehq/dredge/jobs"
	"github.com/dredgehq/dredge/jobs/internal/backend"
)

func (q *queue) Hosts(ctx context.Context, id string, limit int) (list []jobs.HostCounts, err error) {
	err = q.read(ctx, inRun(id, func(t *tx, r *run) {
		var c jobs.HostCounts
		t.each("sample-lanes", []any{r.n, backend.HostSample}, []any{&c.Host, &c.Waiting, &c.Leased}, func() { list = append(list, c) })
		list = backend.Busiest(list, limit)
		for i := range list {
			h := t.host(list[i].Host)
			list[i].Paused = backend.Duration(max(h.pausedUntil-t.now, 0))
			list[i].Interval = backend.Duration(h.slowing(t.now))
		}
	}))
	return result(list, err)
}

func (q *queue) Post(ctx context.Context, name string, data []byte, ttl time.Duration) error {
	if err := backend.CheckNotice(name, data); err != nil {
		return err
	}
	return q.write(ctx, unsynced, func(t *tx) error {
		t.exec("post-notice", name, t.now+backend.Micros(ttl), blob(data))
		t.exec("expire-notices", t.now)
		return nil
	})
}

func (q *queue) Notices(ctx context.Context) (map[string][]byte, error) {
	notices := map[string][]byte{}
	err := q.read(ctx, func(t *tx) error {
		var name string
		var data []byte
		t.each("read-notices", []any{t.now}, []any{&name, &data}, func() { notices[name] = data })
		return nil
	})
	return result(notices, err)
}

// Warnings has none, because Open makes every setting itself.
func (q *queue) Warnings(context.Context) []string { return nil }
