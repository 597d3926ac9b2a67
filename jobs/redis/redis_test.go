package redis

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"github.com/dredgehq/dredge/internal/testenv"
	"github.com/dredgehq/dredge/jobs"
	"github.com/dredgehq/dredge/jobs/internal/jobstest"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// withJobs opens a queue that has the run "r", with a job for each key.
func withJobs(t *testing.T, url string, keys ...string) *queue {
	t.Helper()
	q, err := open(t.Context(), url)
	check(t, err)
	t.Cleanup(func() { check(t, q.Close()) })
	_, _, err = q.Open(t.Context(), jobs.Run{ID: "r", Name: "r"})
	check(t, err)
	for _, key := range keys {
		_, err = q.Add(t.Context(), "r", nil, jobs.Job{Key: key, Host: "h", Data: []byte(key)})
		check(t, err)
	}
	return q
}

func claim(t *testing.T, q *queue, n int) []jobs.Lease {
	t.Helper()
	leases, _, err := q.Claim(t.Context(), jobs.Claim{Max: n, TTL: time.Hour})
	if err != nil || len(leases) != n {
		t.Fatalf("Claim = %v, %v; want %d leases", leases, err, n)
	}
	return leases
}

func expectCounts(t *testing.T, q *queue, want jobs.Counts) {
	t.Helper()
	if got, err := q.Counts(t.Context(), "r"); err != nil || got != want {
		t.Fatalf("Counts = %+v, %v; want %+v", got, err, want)
	}
}

// A lostReply is called after each script that succeeded, and stands for what follows when its reply is lost.
type lostReply func(resend func() error) error

func (lostReply) DialHook(next goredis.DialHook) goredis.DialHook { return next }

func (lostReply) ProcessPipelineHook(next goredis.ProcessPipelineHook) goredis.ProcessPipelineHook {
	return next
}

func (then lostReply) ProcessHook(next goredis.ProcessHook) goredis.ProcessHook {
	return func(ctx context.Context, cmd goredis.Cmder) error {
		if err := next(ctx, cmd); err != nil || !strings.HasPrefix(cmd.Name(), "eval") {
			return err
		}
		return then(func() error { return next(ctx, cmd) })
	}
}

func suite(t *testing.T, admin *goredis.Client, url string, hooks ...goredis.Hook) {
	jobstest.Run(t, func(t *testing.T, now func() time.Time, silence time.Duration) func() jobs.Queue {
		check(t, admin.FlushAll(t.Context()).Err())
		return func() jobs.Queue {
			q, err := open(t.Context(), url)
			check(t, err)
			q.now = func() int64 { return now().UnixMicro() }
			q.silence = silence
			for _, hook := range hooks {
				q.client.AddHook(hook)
			}
			return q
		}
	})
}

func TestPromises(t *testing.T) {
	t.Parallel()
	server := testenv.Redis(t)
	suite(t, admin(t, server, ""), server.URL)
}

func TestPromisesWhenEveryScriptRunsTwice(t *testing.T) {
	t.Parallel()
	server := testenv.Redis(t)
	suite(t, admin(t, server, ""), server.URL, lostReply(func(resend func() error) error { return resend() }))
}

func BenchmarkClaimAndFinish(b *testing.B) {
	var q *queue
	jobstest.Benchmark(b, func(b *testing.B) jobs.Queue {
		var err error
		// A rewrite that the filling sets off would compete with the measurement.
		q, err = open(b.Context(), testenv.Redis(b, "--auto-aof-rewrite-percentage", "0").URL)
		check(b, err)
		return q
	}, func() time.Duration {
		cpu := q.client.InfoMap(b.Context(), "cpu")
		user, _ := time.ParseDuration(cpu.Item("CPU", "used_cpu_user") + "s")
		system, _ := time.ParseDuration(cpu.Item("CPU", "used_cpu_sys") + "s")
		return user + system
	})
}

// BenchmarkMemory has keys of 50 bytes, and data and outcomes of 200.
func BenchmarkMemory(b *testing.B) {
	ctx := b.Context()
	q, err := open(ctx, testenv.Redis(b).URL)
	check(b, err)
	defer func() { check(b, q.Close()) }()
	_, _, err = q.Open(ctx, jobs.Run{ID: "r", Name: "r"})
	check(b, err)
	report := func(unit string, parts ...string) {
		var sum int64
		for _, part := range parts {
			sum += q.client.MemoryUsage(ctx, root+"run:r:"+part, 0).Val()
		}
		b.ReportMetric(float64(sum)/float64(b.N), unit)
	}
	payload, list := make([]byte, 200), make([]jobs.Job, b.N)
	for i := range list {
		list[i] = jobs.Job{Key: fmt.Sprintf("%050d", i), Host: "museum.example", Data: payload}
	}
	_, err = q.Add(ctx, "r", nil, list...)
	check(b, err)
	report("B/waiting", "jobs", "data", "ready")
	for range b.N {
		leases, _, err := q.Claim(ctx, jobs.Claim{Max: 1, TTL: time.Hour})
		check(b, err)
		check(b, q.Finish(ctx, leases[0], payload))
		_, err = q.Hold(ctx, jobs.Seat{Run: "r", Kind: "record", Limit: b.N, Holder: leases[0].Key[18:]}, time.Hour)
		check(b, err)
	}
	report("B/done", "jobs", "data", "ready")
	report("B/logged", "log")
	report("B/seat", "seats", "seats:ends")
	b.ReportMetric(0, "ns/op")
}

func TestUnansweredClaimGoesToTheNext(t *testing.T) {
	q := withJobs(t, testenv.Redis(t).URL, "a", "b", "c")
	var lost atomic.Bool
	q.client.AddHook(lostReply(func(func() error) error {
		if lost.Swap(true) {
			return nil
		}
		return io.EOF
	}))
	if _, _, err := q.Claim(t.Context(), jobs.Claim{Max: 2, TTL: time.Hour}); !errors.Is(err, jobs.ErrUnavailable) {
		t.Fatalf("Claim = %v, want ErrUnavailable", err)
	}
	expectCounts(t, q, jobs.Counts{Waiting: 1, Leased: 2})
	if l := claim(t, q, 1)[0]; l.Key != "a" || l.Attempt != 1 {
		t.Errorf("next claim = %+v, want the first attempt at a", l)
	}
	expectCounts(t, q, jobs.Counts{Waiting: 2, Leased: 1})
}

func TestForgetLeavesOnlyKeysThatExpire(t *testing.T) {
	ctx, q := t.Context(), withJobs(t, testenv.Redis(t).URL, "a", "b", "c", "d", "e")
	leases := claim(t, q, 4)
	check(t, q.Finish(ctx, leases[0], nil))
	check(t, q.Fail(ctx, leases[1], jobs.Failure{Final: true}))
	check(t, q.Release(ctx, leases[2], time.Hour))
	_, err := q.Hold(ctx, jobs.Seat{Run: "r", Limit: 1, Worker: "w"}, time.Hour)
	check(t, err)
	for _, key := range q.client.Keys(ctx, "*").Val() {
		if !strings.HasPrefix(key, "{dredge}:") {
			t.Errorf("key %q lacks the hash tag", key)
		}
	}
	check(t, q.Forget(ctx, "r"))
	for _, key := range q.client.Keys(ctx, "*").Val() {
		if strings.Contains(key, ":run:") || q.client.TTL(ctx, key).Val() == -1 {
			t.Errorf("key %q stays", key)
		}
	}
}

func TestRestartOfRedisEndsNoLease(t *testing.T) {
	server := testenv.Redis(t)
	q := withJobs(t, server.URL, "a")
	l := claim(t, q, 1)[0]
	server.Kill()
	server.Start()
	q.now = func() int64 { return time.Now().Add(2 * time.Hour).UnixMicro() }
	if taken, _, err := q.Claim(t.Context(), jobs.Claim{Max: 1, TTL: time.Hour}); err != nil || len(taken) > 0 {
		t.Fatalf("Claim = %v, %v; want nothing", taken, err)
	}
	check(t, q.Finish(t.Context(), l, nil))
}

func TestSeatCostsTheSameAmongMany(t *testing.T) {
	ctx, q := t.Context(), withJobs(t, testenv.Redis(t).URL)
	var commands []int
	for i := range 300 {
		check(t, q.client.ConfigResetStat(ctx).Err())
		if held, err := q.Hold(ctx, jobs.Seat{Run: "r", Limit: 299, Holder: strconv.Itoa(i)}, time.Hour); err != nil || held != (i < 299) {
			t.Fatalf("Hold %d = %v, %v", i, held, err)
		}
		stats := q.client.InfoMap(ctx, "stats")
		n, _ := strconv.Atoi(stats.Item("Stats", "total_commands_processed"))
		commands = append(commands, n)
	}
	if first, most := commands[0], slices.Max(commands); first == 0 || most > first+1 {
		t.Errorf("the first seat took %d commands, and a later one %d", first, most)
	}
}

func TestWorkSurvivesKillOfRedis(t *testing.T) {
	server := testenv.Redis(t)
	q := withJobs(t, server.URL, "a", "b")
	leases := claim(t, q, 2)
	check(t, q.Finish(t.Context(), leases[0], nil))
	server.Kill()
	if err := q.Finish(t.Context(), leases[1], nil); !errors.Is(err, jobs.ErrUnavailable) {
		t.Fatalf("Finish = %v, want ErrUnavailable", err)
	}
	server.Start()
	check(t, q.Finish(t.Context(), leases[1], nil))
	expectCounts(t, q, jobs.Counts{Done: 2, Logged: 2})
}

func TestRefusedWritesAreAnOutage(t *testing.T) {
	q := withJobs(t, testenv.Redis(t).URL)
	host, port, _ := strings.Cut(testenv.FreeAddress(t), ":")
	for word, commands := range map[string][2][]any{
		"OOM":        {{"config", "set", "maxmemory", 1}, {"config", "set", "maxmemory", 0}},
		"READONLY":   {{"replicaof", host, port}, {"replicaof", "no", "one"}},
		"NOREPLICAS": {{"config", "set", "min-replicas-to-write", 1}, {"config", "set", "min-replicas-to-write", 0}},
	} {
		check(t, q.client.Do(t.Context(), commands[0]...).Err())
		_, err := q.Add(t.Context(), "r", []byte("note"), jobs.Job{Key: "a"})
		if !errors.Is(err, jobs.ErrUnavailable) || !strings.Contains(err.Error(), word) {
			t.Errorf("Add = %v, want ErrUnavailable with %s", err, word)
		}
		check(t, q.client.Do(t.Context(), commands[1]...).Err())
		expectCounts(t, q, jobs.Counts{})
	}
}

func TestNewerFormatIsRefused(t *testing.T) {
	url := testenv.Redis(t).URL
	q := withJobs(t, url)
	check(t, q.client.Set(t.Context(), root+"format", 2, 0).Err())
	_, atOpen := Open(t.Context(), url)
	for _, err := range []error{atOpen, q.Forget(t.Context(), "r")} {
		if err == nil || !strings.Contains(err.Error(), "has format 2, and this dredge reads format 1; use a newer dredge") {
			t.Errorf("error = %v", err)
		}
	}
}

func TestOpenSaysWhatToDoAndHidesThePassword(t *testing.T) {
	address := strings.TrimPrefix(testenv.Redis(t, "--requirepass", "right").URL, "redis://")
	withJobs(t, "redis://:right@"+address, "a")
	for url, want := range map[string]string{
		"redis://" + address:                         "check the user and password",
		"redis://:sesame@" + address:                 "check the user and password",
		"redis://:sesame@" + testenv.FreeAddress(t):  "check that it is running",
		"redis://:open/sesame@" + address:            "percent-encode",
		"redis://" + address + "#sesame@" + address:  "percent-encode",
		"redis://:%sesame@" + address:                "percent-encode",
		"user:sesame@" + address:                     "write it as redis://",
		"redis://:right@" + address + "?pass=sesame": "write it as redis://",
	} {
		_, err := Open(t.Context(), url)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "sesame") {
			t.Errorf("Open(%s) = %v, want %q", url, err, want)
		}
	}
}
