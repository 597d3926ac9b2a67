package explore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// The budget of one Find. Time spent keeping to the rate does not count.
const (
	maxPages   = 400 // pages, clicks and scrolls
	maxTime    = 3 * time.Minute
	maxRecords = 20
)

// A hunt is one call of Find.
type hunt struct {
	*Explorer
	examples        map[string]bool
	sites           map[string]bool
	shapes          []shape
	vague           bool            // pages that are no records fit the shapes too
	words, initials map[string]bool // of the examples' values
	seeds           []string
	clicked         clicked

	began        time.Time
	turnsBefore  int
	pausedBefore time.Duration

	visited      map[string]*page // nil for one that failed
	alike        map[string]int   // by kind of address, the pages with the same links in Chrome and without
	tried, notes []string
	trouble      error // the last that was passed over
	unsent       int   // forms that are no searches
}

// Find works out the way from start to pages that are shaped like the examples.
// It sends no form but a search, a pager's, or the answer to a gate.
func (e *Explorer) Find(ctx context.Context, start string, examples []Example) (Way, error) {
	e.busy.Lock()
	defer e.busy.Unlock()
	h, err := newHunt(e, start, examples)
	if err != nil {
		return Way{}, err
	}
	p, err := e.open(ctx, start)
	if err == nil {
		p, err = e.enter(ctx, p, start)
	}
	if err != nil {
		return Way{}, fmt.Errorf("open the start page %s: %w", start, err)
	}
	h.sites[siteOf(p.URL)] = true
	r := h.choose(ctx, start, p)
	if ctx.Err() != nil {
		return Way{}, context.Cause(ctx)
	}
	if r == nil {
		return Way{}, h.failure(ctx, start, examples[0].URL)
	}
	if r.total == "" && r.expect == "" {
		r.notes = append(r.notes, "No total was found on the site, so a harvest cannot prove that it is whole. If you know the number of records, add it as `expect` under `search`.")
	}
	if found := len(r.seen) - len(filter(r.seen, func(url string) bool { return !h.examples[url] })); found < len(h.examples) && r.allSeen && h.clicked.item == "" {
		r.notes = append(r.notes, fmt.Sprintf("The lists hold only %d of the %d examples, so they miss records. Try another start page.", found, len(h.examples)))
	}
	if h.vague {
		r.notes = append(r.notes, "On this site a record's address looks like any other page's. Check that `results` finds records only.")
	}
	if h.spent(ctx) {
		r.notes = append(r.notes, "Exploring stopped at its limit of pages or time. Check the paging and the levels with `dredge try`.")
	}
	records := filter(r.seen, func(url string) bool { return !h.examples[url] && !strings.HasPrefix(url, clickedScheme) })
	return Way{Start: r.start, YAML: h.write(r), Records: spread(records, maxRecords), Notes: distinct(append(r.notes, h.notes...))}, nil
}

func newHunt(e *Explorer, start string, examples []Example) (*hunt, error) {
	if len(examples) == 0 {
		return nil, errors.New("finding the way from a start page needs at least one example record")
	}
	h := &hunt{
		Explorer: e, began: time.Now(), turnsBefore: e.turns, pausedBefore: e.paused, visited: map[string]*page{}, alike: map[string]int{},
		examples: map[string]bool{}, sites: map[string]bool{siteOf(start): true}, words: map[string]bool{}, initials: map[string]bool{},
	}
	var urls []string
	for _, example := range examples {
		url := canonical(example.URL)
		if url == "" {
			return nil, fmt.Errorf("the example %q is not a web address", example.URL)
		}
		urls, h.examples[url], h.sites[siteOf(url)] = append(urls, url), true, true
		for _, value := range example.Values {
			words := wordsOf(clip(value, 100))
			for _, word := range words {
				h.words[word] = true
			}
			if len(words) > 0 && !strings.Contains(value, "://") {
				h.initials[string([]rune(words[0])[:1])], h.initials[string([]rune(words[len(words)-1])[:1])] = true, true
				h.seeds = append(h.seeds, slices.MaxFunc(words, func(a, b string) int { return len(a) - len(b) }))
			}
		}
	}
	h.seeds, h.shapes = distinct(h.seeds), shapesOf(distinct(urls), h.words)
	h.vague = slices.ContainsFunc(h.shapes, func(s shape) bool { return s.vague() || s.fits(parseAddress(start)) })
	return h, nil
}

// choose tries the ways in the order of how well they can show a harvest to be whole.
func (h *hunt) choose(ctx context.Context, start string, p *page) *route {
	var fallbacks []*route
	own := h.ownList(ctx, start, p)
	listed := own != nil && own.cap == 0 && (own.turnKey != "" || own.total != "" && !own.model.inFurniture())
	if listed && own.ended {
		return own
	}
	// A few records on the start page may be only its highlights.
	better := func(r *route) bool {
		if r == nil {
			return false
		}
		if own != nil && r.total == "" && r.turnKey == "" && len(distinct(slices.Concat(own.seen, r.seen))) == len(own.seen) {
			return false
		}
		if r.partial {
			fallbacks = append(fallbacks, r)
		}
		return !r.partial
	}
	trials := h.trials(ctx, start, p)
	for _, t := range trials {
		// A long list may turn out to be cut off, which only a form that can be narrowed mends.
		if listed && t.splits() == 0 {
			continue
		}
		if r := t.search(ctx); better(r) {
			return r
		}
	}
	if listed {
		return own
	}
	if r := h.browse(ctx, start, p); better(r) {
		return r
	}
	if len(fallbacks) > 0 {
		return fallbacks[0]
	}
	if own == nil || len(own.seen) < 30 || own.cap > 0 {
		for _, t := range trials {
			if r := t.searchWords(ctx); r != nil && (own == nil || len(distinct(slices.Concat(own.seen, r.seen))) > len(own.seen)) {
				return r
			}
		}
	}
	if own != nil {
		own.notes = append(own.notes, fmt.Sprintf("The only list found is the start page's own, with %d records. If the site has more, start from its search form or its full list.", len(own.seen)))
	}
	return own
}

// ownList returns the way for a start page that is itself a list, or nil.
func (h *hunt) ownList(ctx context.Context, start string, p *page) *route {
	h.attempt("%s as a list", start)
	l := h.listOn(p, nil)
	// Only a count tells hits without links from any other run of boxes.
	if l == nil && len(h.countsOn(p)) > 0 && len(repeated(p)) > 4 && h.tryClicking(ctx, p) {
		if p, _ = h.open(ctx, start); p != nil {
			l = h.listOn(p, nil)
		}
	}
	if l == nil {
		return nil
	}
	h.walk(ctx, l, p, maxTurns)
	if h.vague && !slices.ContainsFunc(l.seen, func(url string) bool { return h.examples[url] }) && l.turnKey == "" {
		return nil
	}
	// Beside a few highlights, a number is the size of the collection and says nothing of a cap.
	if h.readCounts(l, nil); l.turnKey == "" && l.cap > 0 {
		r := &route{start: start, list: l, expect: l.total, allSeen: true}
		l.total, l.cap = "", 0
		return r
	}
	return &route{start: start, list: l, allSeen: l.ended && l.cap == 0}
}

// visit returns a page for its links, from memory if it has been seen, or nil if it fails or the budget is spent.
// Chrome is spared pages of a kind to which scripts have been seen to add no links.
func (h *hunt) visit(ctx context.Context, url string) *page {
	if p, ok := h.visited[url]; ok || h.spent(ctx) {
		return p
	}
	kind := parseAddress(url).kind()
	p, err := h.fetch(ctx, url)
	if err == nil && p.scripted && (h.alike[kind] < 2 || strings.Contains(url, "#")) {
		sent := setOf(urlsOf(p.links()))
		if p, err = h.render(ctx, p); err == nil {
			if h.alike[kind]++; slices.ContainsFunc(p.links(), func(l link) bool { return !sent[l.url] && h.sites[l.host] }) {
				h.alike[kind] = -maxPages
			}
		}
	}
	if err != nil {
		h.trouble = fmt.Errorf("%s: %w", url, err)
	}
	h.visited[url] = p
	return p
}

// visitRendered is visit for a page whose scripts may build a form.
func (h *hunt) visitRendered(ctx context.Context, url string) *page {
	p := h.visit(ctx, url)
	if p != nil && p.scripted {
		p, _ = h.render(ctx, p)
	}
	return p
}

func (h *hunt) worked() time.Duration { return time.Since(h.began) - (h.paused - h.pausedBefore) }

func (h *hunt) spent(ctx context.Context) bool {
	return ctx.Err() != nil || h.turns-h.turnsBefore >= maxPages || h.worked() >= maxTime
}

func (h *hunt) attempt(format string, values ...any) {
	h.tried = append(h.tried, fmt.Sprintf(format, values...))
	h.options.Say("Trying " + h.tried[len(h.tried)-1])
}

func (h *hunt) note(format string, values ...any) {
	h.notes = append(h.notes, fmt.Sprintf(format, values...))
}

func (h *hunt) failure(ctx context.Context, start, example string) error {
	text := fmt.Sprintf("found no way from %s to pages like %s in %d pages. Tried:\n  %s", start, example, h.turns-h.turnsBefore, strings.Join(h.tried, "\n  "))
	if h.unsent > 0 {
		text += "\nForms that do not look like a search were not sent."
	}
	if h.trouble != nil {
		text += fmt.Sprintf("\nThe last failure was: %v.", h.trouble)
	}
	if h.spent(ctx) {
		text += fmt.Sprintf("\nExploring stops after %d pages or %.0f minutes.", maxPages, maxTime.Minutes())
	}
	return errors.New(text + "\nGive --start the page with the search form or a list that links to the examples, or leave it out and write `search` or `browse` yourself (docs/recipes.md)")
}
