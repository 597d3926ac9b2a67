// Package explore looks round a site as a visitor would: it loads pages, and
// works out the way from a start page to pages like some examples.
package explore

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/dredgehq/dredge/browser"
	"github.com/dredgehq/dredge/extractors"
	"github.com/dredgehq/dredge/internal/fetch"
	"github.com/dredgehq/dredge/internal/weburl"
)

// Options configure an Explorer. The caller closes Browser and Network.
type Options struct {
	Browser *browser.Pool
	Network *fetch.Network
	// Rate is the most pages, clicks and scrolls a second, or 0 for no limit.
	Rate         float64
	IgnoreRobots bool
	// Say, if set, is told in a line what is being tried.
	Say func(string)
}

// An Example is a record's page, and the values that a person saw on it.
type Example struct {
	URL    string
	Values []string
}

// A Way leads from a start page to the records.
type Way struct {
	// Start is the recipe's start. It differs from the page that was given where the search form is a link away.
	Start   string
	YAML    string   // a recipe's session, search, browse and results sections
	Records []string // up to 20 record pages other than the examples, spread over the site
	Notes   []string // what a person should check
}

// An Explorer is one visitor, with its cookies. Calls made at once take turns.
type Explorer struct {
	options Options
	session *fetch.Session

	busy       sync.Mutex
	tab        *browser.Tab
	newCookies bool // Chrome may hold cookies that Go lacks
	last       time.Time
	turns      int           // pages, clicks and scrolls so far
	paused     time.Duration // spent keeping to the rate
	steps      []string      // that got past gates, as a recipe writes them

	// Chrome's proxy asks for these too, from goroutines of its own.
	robotsLock sync.Mutex
	robots     map[string]*fetch.Robots
}

// New returns an explorer that has made no request yet.
func New(o Options) *Explorer {
	if o.Say == nil {
		o.Say = func(string) {}
	}
	e := &Explorer{options: o, session: o.Network.NewSession(), robots: map[string]*fetch.Robots{}}
	e.session.Gate = func(ctx context.Context, url string, _ bool) error { return e.allowed(ctx, url) }
	return e
}

// Close closes the explorer's tab.
func (e *Explorer) Close() {
	e.busy.Lock()
	defer e.busy.Unlock()
	if e.tab != nil {
		e.tab.Close()
		e.tab = nil
	}
	e.session.Close()
}

// Load returns a page as a visitor sees it. Only one with scripts or frames goes to Chrome.
func (e *Explorer) Load(ctx context.Context, url string) (*extractors.Document, error) {
	e.busy.Lock()
	defer e.busy.Unlock()
	p, err := e.open(ctx, url)
	// A site with a gate sends a newcomer there from every page.
	if err == nil && canonical(p.URL) != canonical(url) {
		p, err = e.enter(ctx, p, url)
	}
	if err != nil {
		return nil, fmt.Errorf("load %s: %w", url, err)
	}
	return p.Document, nil
}

func (e *Explorer) rules(ctx context.Context, url string) (*fetch.Robots, error) {
	if e.options.IgnoreRobots {
		return &fetch.Robots{}, nil
	}
	scheme, _, _ := strings.Cut(url, "://")
	origin := scheme + "://" + weburl.Host(url)
	e.robotsLock.Lock()
	defer e.robotsLock.Unlock()
	if e.robots[origin] == nil {
		rules, err := e.options.Network.NewSession().Robots(ctx, origin, "dredge")
		if err != nil {
			return nil, err
		}
		e.robots[origin] = rules
	}
	return e.robots[origin], nil
}

func (e *Explorer) allowed(ctx context.Context, url string) error {
	rules, err := e.rules(ctx, url)
	if err == nil && !rules.Allows(url) {
		return fmt.Errorf("robots.txt closes %s to dredge; with the site's permission, add --robots ignore", weburl.WithoutSession(url))
	}
	return err
}

// turn waits until the rate and the site's Crawl-delay allow another request.
func (e *Explorer) turn(ctx context.Context, url string) error {
	rules, err := e.rules(ctx, url)
	if err != nil {
		return err
	}
	interval := rules.Delay
	if e.options.Rate > 0 {
		interval = max(interval, time.Duration(float64(time.Second)/e.options.Rate))
	}
	pause := max(0, time.Until(e.last.Add(interval)))
	e.paused += pause
	timer := time.NewTimer(pause)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-ctx.Done():
	}
	e.last = time.Now()
	e.turns++
	return context.Cause(ctx)
}
