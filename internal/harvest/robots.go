package harvest

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/dredgehq/dredge/internal/fetch"
	"github.com/dredgehq/dredge/internal/weburl"
)

const (
	robotsProduct = "dredge"
	robotsLife    = time.Hour
	maxOrigins    = 10000
)

var errRobots = errors.New("robots.txt closes it to dredge; with the site's permission, add --robots ignore")

// A robotsEntry is what one origin's robots.txt says. Whoever holds the lock fetches it.
type robotsEntry struct {
	sync.Mutex
	rules   *fetch.Robots
	expires time.Time
}

func origin(url string) string {
	scheme, _, _ := strings.Cut(url, "://")
	return scheme + "://" + weburl.Host(url)
}

// robots returns the rules for a URL's origin, and has all workers keep to its Crawl-delay.
func (j *job) robots(ctx context.Context, url string) (*fetch.Robots, error) {
	r, key := j.run, origin(url)
	r.mu.Lock()
	entry := r.robots[key]
	if entry == nil {
		if len(r.robots) >= maxOrigins {
			clear(r.robots)
		}
		entry = &robotsEntry{}
		r.robots[key] = entry
	}
	r.mu.Unlock()
	entry.Lock()
	defer entry.Unlock()
	if time.Now().Before(entry.expires) {
		return entry.rules, nil
	}
	// A session of its own, so that robots.txt is in no page's recording and touches no log-in.
	rules, err := r.network.NewSession().Robots(ctx, key, robotsProduct)
	if err != nil {
		if j.heed(ctx, err); entry.rules != nil {
			return entry.rules, nil
		}
		return nil, err
	}
	if host := weburl.Host(url); rules.Delay > r.spec.interval() && !r.spec.IgnoreRobots {
		if err := errors.Join(j.worker.Queue.SlowHost(ctx, host, rules.Delay, robotsLife+time.Minute), j.worker.Queue.PauseHost(ctx, host, rules.Delay)); err != nil {
			return nil, err
		}
		r.slowed.Store(time.Now().UnixNano())
		j.out.Notices = append(j.out.Notices, fmt.Sprintf("robots.txt of %s asks for %s between requests, and dredge kept to that", host, rules.Delay))
	}
	entry.rules, entry.expires = rules, time.Now().Add(robotsLife)
	return rules, nil
}

// gate applies the rules that the worker has to the pages that Chrome goes to by itself, such as a form's results.
func (r *run) gate(_ context.Context, url string) error {
	r.mu.Lock()
	entry := r.robots[origin(url)]
	r.mu.Unlock()
	if entry == nil || r.spec.IgnoreRobots {
		return nil
	}
	entry.Lock()
	defer entry.Unlock()
	return judgeRobots(entry.rules, url)
}

func judgeRobots(rules *fetch.Robots, url string) error {
	if rules == nil || rules.Allows(url) {
		return nil
	}
	return &fetch.LastingError{Err: fmt.Errorf("%s: %w", weburl.WithoutSession(url), errRobots)}
}

// mayFetch returns an error for a URL that robots.txt closes, if the run obeys it.
func (j *job) mayFetch(ctx context.Context, url string) error {
	if j.run.spec.IgnoreRobots || !strings.HasPrefix(url, "http") {
		return nil
	}
	rules, err := j.robots(ctx, url)
	if err != nil {
		return err
	}
	return judgeRobots(rules, url)
}
