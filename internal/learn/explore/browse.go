package explore

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	maxLevels = 4
	maxCrawl  = 120 // pages in search of a list
	// The first list may have been reached by a short cut, such as a featured artist, so the search goes on for a while.
	afterFirst = 15
	maxSurvey  = 25 * time.Second
)

var sideWords = regexp.MustCompile(`(?i)\b(?:about|privacy|terms|news|press|shop|visit|events?|jobs|help|imprint|impressum|cookies?|accessibility|blog|tickets?)\b`)

func (h *hunt) mayFollow(l link) bool {
	last := strings.Join(l.segments, " ") + " " + l.query.Encode()
	return h.sites[l.host] && !l.isFile() && !h.examples[l.url] && !otherPurpose.MatchString(strings.ReplaceAll(last, "-", " "))
}

// promise rates how likely a link is to lead towards an example.
func (h *hunt) promise(l link) (score int) {
	text := strings.ToLower(caption(l.node))
	for _, word := range distinct(wordsOf(text + " " + strings.Join(l.segments, " "))) {
		if h.words[word] {
			score = min(score+4, 8)
		}
	}
	if h.above(l.address) {
		score += 6 + 2*len(l.segments)
	}
	if utf8.RuneCountInString(text) == 1 {
		if score += 2; h.initials[text] {
			score += 3
		}
	}
	if catalogueWords.MatchString(text) {
		score += 4
	}
	if sideWords.MatchString(text) {
		score -= 6
	}
	return score
}

// above reports whether an example lies in the folder of a.
func (h *hunt) above(a address) bool {
	folder := a.segments
	if a.extension() != "" {
		folder = folder[:len(folder)-1]
	}
	for url := range h.examples {
		if own := parseAddress(url).segments; len(folder) > 0 && len(own) > len(folder) && slices.Equal(own[:len(folder)], folder) {
			return true
		}
	}
	return false
}

// siblings returns the links of p that belong to one level with l.
func (h *hunt) siblings(p *page, l link) []link {
	letter := utf8.RuneCountInString(caption(l.node)) == 1
	all := filter(p.links(), func(k link) bool {
		return k.family == l.family && (!letter || utf8.RuneCountInString(caption(k.node)) <= 5 || !sideWords.MatchString(caption(k.node)) && k.node.Parent == l.node.Parent)
	})
	// The entries of a site's menu lead to unlike things.
	if l.inFurniture() && !letter && len(l.segments) < 2 && len(l.query) == 0 {
		return filter(all, func(k link) bool { return k.url == l.url })
	}
	return all
}

// crawl opens pages from start, the most promising first, until it has seen lists with the examples in them.
func (h *hunt) crawl(ctx context.Context, start *page) {
	type lead struct {
		link
		score, depth int
	}
	var leads []lead
	queued, opened := map[string]bool{canonical(start.URL): true}, map[string]int{}
	expand := func(p *page, depth int) {
		for _, l := range p.links() {
			text := caption(l.node)
			if !queued[l.url] && len(leads) < 20000 && h.mayFollow(l) && !nextWords.MatchString(text) {
				score := h.promise(l) - depth
				// An artist's page may look like a work's, but more often such a link is a record.
				if h.isRecord(l) && !h.vague {
					if score -= 12; !h.above(l.address) && !slices.ContainsFunc(h.shapes, shape.unnumbered) {
						continue
					}
				}
				queued[l.url], leads = true, append(leads, lead{l, score, depth + 1})
			}
		}
	}
	expand(start, 0)
	for left := maxCrawl; left > 0 && len(leads) > 0 && !h.spent(ctx); left-- {
		worth := func(l lead) int { return l.score - 2*opened[l.family] }
		best := 0
		for i, l := range leads {
			if worth(l) > worth(leads[best]) {
				best = i
			}
		}
		next := leads[best]
		leads = slices.Delete(leads, best, best+1)
		opened[next.family]++
		p := h.visit(ctx, next.url)
		if p == nil {
			continue
		}
		if groups := h.groups(p); len(groups) > 0 && h.hasExample(groups[0]) {
			left = min(left, afterFirst)
			opened[next.family] += 3
		} else if len(groups) > 0 && !h.vague {
			left = min(left, 3*afterFirst)
		}
		if next.depth < maxLevels {
			expand(p, next.depth)
		}
	}
}

func (s shape) unnumbered() bool {
	return len(s.query) == 0 && !slices.ContainsFunc(s.segments, func(p part) bool { return p.numbered })
}

// A step is one link of a chain from the start page to a list.
type step struct {
	from *page
	link
}

// bestChain returns the chain through the pages seen that promises the most records.
func (h *hunt) bestChain(start *page) (best []step) {
	bestWorth, budget := 0.0, 5000
	var extend func(p *page, chain []step, breadth float64, passed map[string]bool)
	extend = func(p *page, chain []step, breadth float64, passed map[string]bool) {
		if groups := h.groups(p); len(chain) > 0 && len(groups) > 0 {
			hits := groups[0]
			// A longer chain has to earn its levels, and a list's own length says little of its siblings'.
			worth := breadth * float64(min(len(urlsOf(hits)), 3)) / float64(len(chain))
			if breadth == 1 {
				worth = float64(len(urlsOf(hits))) / float64(len(chain))
			}
			held := float64(len(filter(urlsOf(hits), func(url string) bool { return h.examples[url] })))
			switch {
			case h.vague: // only the examples themselves show what a list is of
				worth *= math.Pow(1000, held) - 1
			case held > 0:
				worth *= 1000 * held
			}
			if hits[0].inFurniture() {
				worth /= 1e4
			}
			if breadth == 1 && turnsLevel(p, hits) {
				worth *= 1e4 // one paged list of everything
			}
			if worth > bestWorth {
				best, bestWorth = slices.Clone(chain), worth
			}
			if !hits[0].inFurniture() && (h.vague && held > 1 || !h.vague && held > 0 && breadth > 1) {
				return
			}
		}
		done := map[string]bool{}
		for _, l := range p.links() {
			next := h.visited[l.url]
			if next == nil || passed[l.url] || done[l.url+l.place] || len(chain) == maxLevels || budget == 0 {
				continue
			}
			budget--
			done[l.url+l.place] = true
			// Going sideways, as from one letter to another, or to what an earlier page offered in the same place, is no level.
			level := urlsOf(h.siblings(p, l))
			if slices.ContainsFunc(chain, func(s step) bool {
				return slices.ContainsFunc(s.from.links(), func(k link) bool { return k.url == l.url && k.place == l.place })
			}) {
				continue
			}
			now := setOf(level)
			for url := range passed {
				now[url] = true
			}
			extend(next, append(chain, step{p, l}), breadth*float64(len(level)), now)
		}
	}
	extend(start, nil, 1, map[string]bool{canonical(start.URL): true})
	return best
}

// browse returns the way by levels of links, or nil.
func (h *hunt) browse(ctx context.Context, url string, start *page) *route {
	h.attempt("the links from %s", url)
	h.crawl(ctx, start)
	chain := h.bestChain(start)
	if chain == nil {
		return nil
	}
	r := &route{start: url, allSeen: true, list: h.listOn(h.visited[chain[len(chain)-1].url], nil)}
	h.options.Say(fmt.Sprintf("Found a list at %s; looking at others like it", r.pages[0].URL))
	began, pages := h.worked(), []*page{start}
	for i, s := range chain {
		var samples []sample
		var level []link
		for _, p := range pages {
			links := h.siblings(p, s.link)
			if p != s.from && len(links) == 0 {
				continue
			}
			samples, level = append(samples, sample{p.Root, nodesOf(links)}), append(level, links...)
			if p == s.from && len(urlsOf(links)) > 4 && turnsLevel(p, links) {
				r.partial = true
				r.notes = append(r.notes, fmt.Sprintf("The links on %s seem to go on over further pages, which `browse` does not turn. Add a level for the page numbers.", p.URL))
			}
		}
		source := nameAll(samples, byHref(level)...)
		if len(urlsOf(level)) == 1 {
			source = nameOne(s.from.Root, s.node, "a"+byAttribute(s.node, "href"))
			if ofOne := matches("a"+byAttribute(s.node, "href"), s.from.Root); len(ofOne) > 1 {
				source = "a" + byAttribute(s.node, "href")
			}
		}
		r.levels = append(r.levels, commented("  - "+scalar(source), fmt.Sprintf("links such as %q", clip(caption(s.node), 40))))
		below := r.model
		if i+1 < len(chain) {
			below = chain[i+1].link
		}
		if !slices.Contains(urlsOf(level), canonical(s.from.URL)) && len(h.siblings(s.from, below)) > 0 && below.family != s.family {
			r.notes = append(r.notes, fmt.Sprintf("%s has links like those on the pages below it, and the recipe passes over them. Check that those records are reached another way.", s.from.URL))
		}
		urls := h.order(s, level)
		if i == len(chain)-1 {
			h.survey(ctx, r, urls, began)
			break
		}
		pages = nil
		for _, url := range urls[:min(len(urls), 30)] {
			if h.visited[url] == nil && h.worked()-began > maxSurvey/2 {
				continue
			}
			if p := h.visit(ctx, url); p != nil {
				pages = append(pages, p)
			}
		}
		if len(pages) < len(urls) {
			r.allSeen = false
		}
	}
	return r
}

// turnsLevel reports whether a page's pager leads to more of a level, and not down to it as a manual's "next" does.
func turnsLevel(p *page, level []link) bool {
	pagers := targets(pagerOn(p, level), p.Root)
	if len(pagers) == 0 {
		return false
	}
	url, _ := p.Link(pagers[0])
	return !slices.Contains(urlsOf(level), canonical(url))
}

var trailingCount = regexp.MustCompile(`[(\[](\d+)(?: \pL+)?[)\]]$`)

// order returns a level's pages: the chain's own, the examples', those said to be long, then the rest from all over the level.
func (h *hunt) order(s step, level []link) []string {
	var mixed []link
	for offset := range 7 {
		for i := offset; i < len(level); i += 7 {
			mixed = append(mixed, level[i])
		}
	}
	rank := map[string]int{}
	for _, l := range mixed {
		if m := trailingCount.FindStringSubmatch(caption(l.node)); m != nil {
			rank[l.url], _ = strconv.Atoi(m[1])
		}
		if h.promise(l) >= 4 {
			rank[l.url] = 1 << 30
		}
	}
	slices.SortStableFunc(mixed, func(a, b link) int { return rank[b.url] - rank[a.url] })
	return urlsOf(append([]link{s.link}, mixed...))
}

// survey looks at lists until one shows how they are paged, since short ones do not.
func (h *hunt) survey(ctx context.Context, r *route, urls []string, began time.Duration) {
	looked, longest, turns := 0, 0, 2
	if len(urls) == 1 {
		turns = maxTurns
	}
	for _, url := range urls {
		if r.turnKey != "" && looked >= 12 || looked > 0 && (h.spent(ctx) || h.worked()-began > maxSurvey) {
			break
		}
		p := h.visit(ctx, url)
		if looked++; p == nil {
			r.allSeen = false
			continue
		}
		hits := h.hits(r.list, p)
		if looked > 1 {
			h.add(r.list, p)
		}
		n := len(urlsOf(hits))
		if r.turnKey == "" && n > 0 && (pagerOn(p, hits) != "" || p.scripted && n > max(longest, 4)) {
			// Chrome can act only on the page that it shows.
			if p.scripted {
				p, _ = h.open(ctx, url)
			}
			if p != nil {
				h.walk(ctx, r.list, p, turns)
			}
		}
		longest = max(longest, n)
	}
	if len(urls) == 1 {
		h.readCounts(r.list, nil)
	}
	r.allSeen = r.allSeen && r.turnKey == "" && looked == len(urls)
	if r.turnKey == "" && !r.allSeen {
		r.notes = append(r.notes, fmt.Sprintf("Not every list was seen. None of the %d that were has a second page, and the longest has %d hits. Look at a long one, and add `next` if it is paged.", looked, longest))
	}
}
