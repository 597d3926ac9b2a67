// Package redis keeps a queue in Redis, for workers on many machines.
package redis

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"time"

	goredis "github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"github.com/redis/go-redis/v9/maintnotifications"

	"github.com/dredgehq/dredge/jobs"
	"github.com/dredgehq/dredge/jobs/internal/backend"
)

const (
	format = 1
	root   = "{dredge}:" // the braces put every key in one Cluster slot
)

type queue struct {
	client  goredis.UniversalClient
	address string // fit to print
	id      string
	now     func() int64 // 0 has scripts use the server's clock
	tickets tickets

	signal    backend.Signal
	listen    sync.Once
	listening sync.WaitGroup

	closing chan struct{}
	close   func() error
}

var silence = sync.OnceFunc(logging.Disable)

// Open connects to the queue at a redis://, rediss:// or unix:// URL.
// It silences go-redis's logger, which the whole process shares.
func Open(ctx context.Context, url string) (jobs.Queue, error) {
	q, err := open(ctx, url)
	if err != nil {
		return nil, err
	}
	return q, nil
}

func open(ctx context.Context, address string) (*queue, error) {
	silence()
	options, err := parse(address)
	if err != nil {
		return nil, err
	}
	q := &queue{
		client: goredis.NewClient(options), address: options.Addr, id: backend.Token(),
		now: func() int64 { return 0 }, closing: make(chan struct{}),
	}
	q.close = sync.OnceValue(q.shutDown)
	if err := q.do(ctx, checkScript); err != nil {
		_ = q.client.Close()
		return nil, err
	}
	return q, nil
}

// parse never passes on a parser's error, which may quote the password.
func parse(address string) (*goredis.Options, error) {
	malformed := errors.New("the Redis URL is not valid: write it as redis://[USER:PASSWORD@]HOST[:PORT][/DATABASE], " +
		"or rediss://… for TLS, and percent-encode any / ? # % or @ in the password")
	u, err := url.Parse(address)
	// An "@" after the host means that part of the password was taken for the host.
	if err != nil || u.Opaque != "" || u.Scheme != "unix" && strings.Contains(u.EscapedPath()+u.RawQuery+u.EscapedFragment(), "@") {
		return nil, malformed
	}
	options, err := goredis.ParseURL(address)
	if err != nil {
		return nil, malformed
	}
	options.ContextTimeoutEnabled = true
	options.DisableIdentity = true
	options.DialerRetries = 1 // each command is retried anyway
	options.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	if !u.Query().Has("dial_timeout") {
		options.DialTimeout = 3 * time.Second
	}
	return options, nil
}

func (q *queue) Close() error { return q.close() }

func (q *queue) shutDown() error {
	close(q.closing)
	q.listen.Do(func() {})
	q.listening.Wait()
	if q.tickets.used() {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		q.client.Unlink(ctx, root+"replies:"+q.id) // it expires if this fails
	}
	return q.client.Close()
}

// outages maps the replies of a Redis that cannot serve now to what can be done.
var outages = map[string]string{
	"LOADING":     "it is loading its data; wait for it",
	"OOM":         "it is out of memory; raise its maxmemory, or cancel a run",
	"MISCONF":     "it cannot save its data; check its disk",
	"READONLY":    "it is a replica; use the primary's address",
	"BUSY":        "it is busy with a script; wait for it",
	"MASTERDOWN":  "it has lost its primary",
	"NOREPLICAS":  "it has too few replicas to accept writes",
	"CLUSTERDOWN": "its cluster is down",
	"TRYAGAIN":    "its cluster is moving keys; wait for it",
}

func (q *queue) explain(ctx context.Context, err error) error {
	if errors.Is(err, goredis.ErrClosed) {
		return backend.ErrClosed
	}
	refusal, answered := errors.AsType[goredis.Error](err)
	if !answered {
		if ctx.Err() != nil {
			return fmt.Errorf("wait for Redis at %s: %w", q.address, ctx.Err())
		}
		return fmt.Errorf("%w: cannot reach Redis at %s (%w); check that it is running, and the URL's host, port and scheme",
			jobs.ErrUnavailable, q.address, err)
	}
	message := refusal.Error()
	word, rest, _ := strings.Cut(message, " ")
	switch {
	case word == "LOST":
		return jobs.ErrLeaseLost
	case word == "NORUN":
		return backend.NoRun(rest)
	case word == "TAKEN":
		return backend.TakenID(rest)
	case word == "FORMAT":
		return fmt.Errorf("the queue in Redis at %s has format %s, and this dredge reads format %d; use a newer dredge", q.address, rest, format)
	// The server's own words are left out here, because they can quote a command's arguments.
	case word == "NOAUTH" || word == "WRONGPASS" || strings.Contains(strings.ToUpper(message), "AUTH"):
		return fmt.Errorf("could not log in to Redis at %s; check the user and password in the URL: redis://USER:PASSWORD@HOST:PORT", q.address)
	case word == "NOPERM":
		return fmt.Errorf("the user of Redis at %s must be allowed scripts, and the keys and channels %s*: %w", q.address, root, err)
	case strings.Contains(message, "max number of clients"):
		return fmt.Errorf("%w: Redis at %s has too many clients; raise its maxclients", jobs.ErrUnavailable, q.address)
	}
	for code, advice := range outages {
		// Before version 7, Redis wraps the errors that arise inside a script.
		if word == code || strings.Contains(message, " -"+code+" ") {
			return fmt.Errorf("%w: Redis at %s answers %s: %s", jobs.ErrUnavailable, q.address, code, advice)
		}
	}
	return fmt.Errorf("the queue in Redis at %s: %w", q.address, err)
}
