package redis

import (
	"context"
	"errors"
	"io"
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

func suite(t *testing.T, url string, hooks ...goredis.Hook) {
	admin := withJobs(t, url).client
	jobstest.Run(t, func(t *testing.T, now func() time.Time) func() jobs.Queue {
		check(t, admin.FlushAll(t.Context()).Err())
		return func() jobs.Queue {
			q, err := open(t.Context(), url)
			check(t, err)
			q.now = func() int64 { return now().UnixMicro() }
			for _, hook := range hooks {
				q.client.AddHook(hook)
			}
			return q
		}
	})
}

func TestPromises(t *testing.T) {
	t.Parallel()
	suite(t, testenv.Redis(t).URL)
}

func TestPromisesWhenEveryScriptRunsTwice(t *testing.T) {
	t.Parallel()
	suite(t, testenv.Redis(t).URL, lostReply(func(resend func() error) error { return resend() }))
}

func BenchmarkClaimAndFinish(b *testing.B) {
	var q *queue
	jobstest.Benchmark(b, func(b *testing.B) jobs.Queue {
		var err error
		q, err = open(b.Context(), testenv.Redis(b).URL)
		check(b, err)
		return q
	}, func() time.Duration {
		cpu := q.client.InfoMap(b.Context(), "cpu")
		user, _ := time.ParseDuration(cpu.Item("CPU", "used_cpu_user") + "s")
		system, _ := time.ParseDuration(cpu.Item("CPU", "used_cpu_sys") + "s")
		return user + system
	})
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
	_, err := q.Hold(ctx, jobs.Seat{Run: "r", Limit: 1}, time.Hour)
	check(t, err)
	for _, key := range q.client.Keys(ctx, "*").Val() {
		if !strings.HasPrefix(key, "{dredge}:") {
			t.Errorf("key %q lacks the hash tag", key)
		}
	}
	check(t, q.Forget(ctx, "r"))
	for _, key := range q.client.Keys(ctx, "*").Val() {
		if q.client.TTL(ctx, key).Val() == -1 {
			t.Errorf("key %q stays for ever", key)
		}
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
