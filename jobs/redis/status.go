package redis

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/dredgehq/dredge/jobs"
	"github.com/dredgehq/dredge/jobs/internal/backend"
)

func (q *queue) Hosts(ctx context.Context, run string, limit int) ([]jobs.HostCounts, error) {
	r, err := q.call(ctx, hostsScript, run, backend.HostSample)
	return backend.Busiest(rows(r, func(r reply) jobs.HostCounts {
		return jobs.HostCounts{
			Host: r.text(0), Waiting: r.count(1), Leased: r.count(2),
			Paused: backend.Duration(r.number(3)), Interval: backend.Duration(r.number(4)),
		}
	}), limit), err
}

func (q *queue) Post(ctx context.Context, name string, data []byte, ttl time.Duration) error {
	if err := backend.CheckNotice(name, data); err != nil {
		return err
	}
	return q.do(ctx, postScript, name, data, backend.Micros(ttl))
}

func (q *queue) Notices(ctx context.Context) (map[string][]byte, error) {
	r, err := q.call(ctx, noticesScript)
	if err != nil {
		return nil, err
	}
	notices := map[string][]byte{}
	for i := range r {
		notices[r.list(i).text(0)] = r.list(i).bytes(1)
	}
	return notices, nil
}

// Warnings reads INFO, because hosted services forbid CONFIG. It asks through a
// script, which reaches the node that holds the queue.
func (q *queue) Warnings(ctx context.Context) (warnings []string) {
	r, err := q.call(ctx, infoScript)
	if err != nil {
		return []string{fmt.Sprintf("cannot tell whether Redis keeps its data, which takes the right to run INFO: %v", err)}
	}
	info := map[string]string{}
	for line := range strings.FieldsSeq(r.text(0)) {
		name, value, _ := strings.Cut(line, ":")
		info[name] = value
	}
	if policy := info["maxmemory_policy"]; info["maxmemory"] != "0" && policy != "noeviction" && policy != "" {
		loss := "drop jobs and results"
		if strings.HasPrefix(policy, "volatile-") {
			loss = "forget the pace and pauses of hosts"
		}
		warnings = append(warnings, fmt.Sprintf(
			"Redis at %s has maxmemory-policy %s, so when it is full it can %s without a word; set maxmemory-policy noeviction",
			q.address, policy, loss))
	}
	if info["aof_enabled"] == "0" {
		warnings = append(warnings, fmt.Sprintf(
			"Redis at %s keeps no append-only file, so a restart loses the work since its last snapshot; set appendonly yes", q.address))
	}
	return warnings
}
