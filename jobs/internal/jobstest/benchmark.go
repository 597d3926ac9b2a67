package jobstest

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/dredgehq/dredge/jobs"
)

// Benchmark has 64 workers claim and finish one job at a time, over a small and
// a large backlog, and then a lone worker, whose calls share nothing.
// A back end that has a server gives serverCPU, which a busy machine distorts less than the rate.
func Benchmark(b *testing.B, open func(*testing.B) jobs.Queue, serverCPU func() time.Duration) {
	for _, size := range []struct{ jobs, hosts int }{{10_000, 10}, {1_000_000, 10_000}} {
		b.Run(fmt.Sprintf("jobs=%d/hosts=%d", size.jobs, size.hosts), func(b *testing.B) {
			q := open(b)
			defer func() { must(0, q.Close()) }()
			must(0, errorOf2(q.Open(b.Context(), jobs.Run{ID: "r", Name: "r"})))
			backlog := backlog{q: q, hosts: size.hosts}
			backlog.add(b, size.jobs)
			for _, workers := range []int{64, 1} {
				b.Run(fmt.Sprintf("workers=%d", workers), func(b *testing.B) {
					backlog.add(b, b.N)
					if serverCPU != nil {
						before := serverCPU()
						defer func() { b.ReportMetric(float64((serverCPU()-before).Microseconds())/float64(b.N), "server-µs/job") }()
					}
					b.ResetTimer()
					work(b, q, workers)
					b.StopTimer()
					b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "jobs/s")
				})
			}
		})
	}
}

type backlog struct {
	q            jobs.Queue
	hosts, added int
}

// add deals jobs to the hosts in turn, which is the worst order for an index.
func (l *backlog) add(b *testing.B, n int) {
	var list []jobs.Job
	for i := range n {
		host := fmt.Sprintf("museum%d.example", l.added%l.hosts)
		address := fmt.Sprintf("https://%s/object/%d", host, l.added)
		l.added++
		if list = append(list, jobs.Job{Key: address, Host: host, Data: []byte(address)}); len(list) == 100_000 || i == n-1 {
			must(l.q.Add(b.Context(), "r", nil, list...))
			list = list[:0]
		}
	}
}

func work(b *testing.B, q jobs.Queue, workers int) {
	var started atomic.Int64
	var wg sync.WaitGroup
	outcome := make([]byte, 100)
	for w := range workers {
		wg.Go(func() {
			for c := (jobs.Claim{Worker: fmt.Sprint(w), Max: 1, TTL: time.Minute}); started.Add(1) <= int64(b.N); {
				leases, _, err := q.Claim(b.Context(), c)
				must(0, q.Finish(b.Context(), must(leases, err)[0], outcome))
			}
		})
	}
	wg.Wait()
}
