package explore

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/dredgehq/dredge/browser"
	"github.com/dredgehq/dredge/internal/selector"
)

// maxTurns is how far one list is followed.
const maxTurns = 10

const turnedThing = `(?: \d+)?(?: (?:page|results?|records?|items?|objects?|works?|artworks?|hits|seite|ergebnisse|treffer|pagina|resultaten|de résultats))?`

var (
	nextWords = regexp.MustCompile(`(?i)^(?:(?:(?:go to )?(?:the )?next|forward|weiter|vor|nächste|(?:page )?suivante?|volgende|(?:página )?siguiente|(?:pagina )?successiva|avanti)` +
		turnedThing + `[ >›»→]*|[>›→▶►])$`)
	moreWords = regexp.MustCompile(`(?i)^(?:(?:(?:load|show|view|see)(?: \d+)? )?more|(?:mehr|weitere)|(?:voir|afficher|charger) plus|(?:toon |laad )?meer|(?:ver|cargar|mostrar) más|(?:mostra|carica) altri)` +
		turnedThing + `(?: (?:laden|anzeigen|tonen))?(?: ?\(.*\))?[ .…>›»→+]*$`)
	turnName  = regexp.MustCompile(`\b(?:next|load ?more|show ?more)\b`)
	slideName = regexp.MustCompile(`carousel|slide|swiper|slick|lightbox|calendar|datepicker`)
)

// pagerOn returns a selector for the control that seems to bring more hits, or "".
func pagerOn(p *page, hits []link) string {
	items := map[*html.Node]bool{}
	if len(urlsOf(hits)) > 1 {
		items = setOf(itemsOf(hits))
	}
	isHit := setOf(nodesOf(hits))
	controls := shownIn(p.Root, func(n *html.Node) bool {
		return clickable(n) && !isHit[n] && !selector.Disabled(n) && mayPress(n) &&
			closest(n, func(at *html.Node) bool {
				return items[at] || at.Data != "body" && slideName.MatchString(namesOf(at, "class", "id"))
			}) == nil
	})
	// A pager follows its list, and a menu's "More" comes before.
	slices.Reverse(controls)
	for _, fits := range []func(*html.Node) bool{
		func(n *html.Node) bool { return slices.Contains(strings.Fields(selector.Get(n, "rel")), "next") },
		func(n *html.Node) bool {
			return nextWords.MatchString(caption(n)) || nextWords.MatchString(selector.Get(n, "aria-label")) || nextWords.MatchString(selector.Get(n, "title"))
		},
		func(n *html.Node) bool {
			return turnName.MatchString(namesOf(n, "id", "class") + namesOf(n.Parent, "class"))
		},
		func(n *html.Node) bool {
			return moreWords.MatchString(caption(n)) && within(n, "aside", "header") == nil
		},
		func(n *html.Node) bool { return caption(n) == "»" || caption(n) == ">>" },
	} {
		if i := slices.IndexFunc(controls, fits); i >= 0 {
			return namePager(p, controls[i])
		}
	}
	for _, n := range controls {
		if caption(n) == "2" {
			if source := afterCurrent(p, n); source != "" {
				return source
			}
		}
	}
	return ""
}

// mayPress reports whether a click on n sends no form other than a search or a pager's own.
func mayPress(n *html.Node) bool {
	form := within(n, "form")
	if form == nil || n.Data == "a" && !strings.HasPrefix(selector.Get(n, "href"), "javascript:") && !selector.Has(n, "onclick") {
		return true
	}
	return !forbidden(form) && (len(shownIn(form, isBox)) == 0 || saysSearch(form) || !strings.EqualFold(selector.Get(form, "method"), "post"))
}

// namePager uses only what says "next", since on later pages a "previous" looks the same otherwise.
func namePager(p *page, n *html.Node) string {
	var sources []string
	if selector.Get(n, "rel") == "next" {
		sources = append(sources, n.Data+"[rel=next]")
	}
	says := func(mark string) bool {
		return strings.Contains(strings.ToLower(mark), "next") || strings.Contains(strings.ToLower(mark), "more")
	}
	sources = append(sources, filter(marksOf(n), says)...)
	for _, mark := range filter(marksOf(n.Parent), says) {
		sources = append(sources, mark+" "+n.Data)
	}
	if text := caption(n); !hasDigit(text) {
		sources = append(sources, "text="+text)
	} else if lead := strings.Trim(text[:strings.IndexAny(text+"0", "0123456789")], " ("); lead != "" {
		sources = append(sources, n.Data+":contains("+cssString(lead)+")")
	}
	for _, name := range []string{"aria-label", "title"} {
		if selector.Get(n, name) != "" {
			sources = append(sources, n.Data+byAttribute(n, name))
		}
	}
	for _, source := range sources {
		found := targets(source, p.Root)
		if len(found) > 0 && !slices.ContainsFunc(found, func(m *html.Node) bool {
			m = closest(m, clickable)
			return m == nil || caption(m) != caption(n) || selector.Get(m, "href") != selector.Get(n, "href")
		}) {
			return source
		}
	}
	return nameOne(p.Root, n)
}

// afterCurrent names the link to page 2 as the one that follows the present page's number.
func afterCurrent(p *page, two *html.Node) string {
	for cell, tail := two, two.Data; cell == two || cell == two.Parent; cell, tail = cell.Parent, tagOf(cell.Parent)+" "+tail {
		one := cell.PrevSibling
		for one != nil && one.Type != html.ElementNode {
			one = one.PrevSibling
		}
		if one == nil || strings.Trim(selector.Text(one), "[]() ") != "1" {
			continue
		}
		var marks []string
		if selector.Has(one, "aria-current") {
			marks = append(marks, "[aria-current]")
		}
		for class := range strings.FieldsSeq(selector.Get(one, "class")) {
			if plainName.MatchString(class) && !slices.Contains(strings.Fields(selector.Get(cell, "class")), class) {
				marks = append(marks, "."+class)
			}
		}
		if one.Data != cell.Data {
			marks = append(marks, tagOf(one))
		} else if cell != two {
			marks = append(marks, tagOf(one)+":has([aria-current])", tagOf(one)+":not(:has("+two.Data+"))")
		}
		for _, mark := range marks {
			for _, outer := range append(candidates(cell.Parent), "") {
				source := strings.TrimSpace(outer + " " + mark + " + " + tail)
				if found := targets(source, p.Root); len(found) > 0 && !slices.ContainsFunc(found, func(n *html.Node) bool { return caption(n) != "2" }) {
					return source
				}
			}
		}
	}
	return ""
}

// walk follows a list from p, the page last opened, and learns how it goes on.
func (h *hunt) walk(ctx context.Context, l *list, p *page, turns int) {
	got := urlsOf(h.hits(l, p))
	if len(got) == 0 {
		return
	}
	ended := false
	for turn := 0; turn < turns && !h.spent(ctx); turn++ {
		known, hits := setOf(got), h.hits(l, p)
		fresh := func(p *page) bool {
			return slices.ContainsFunc(h.hits(l, p), func(k link) bool { return !known[k.url] })
		}
		source := l.turn
		if l.turnKey == "" {
			source = pagerOn(p, hits)
		}
		// A manual's "next" leads down to the first entry of its contents.
		if source != "" && l.turnKey == "" && !turnsLevel(p, hits) {
			source = ""
		}
		var next *page
		var err error
		scrolls := l.turnKey == "scroll" || source == "" && p.shown != nil && len(got) >= max(5, l.walked)
		if scrolls {
			next, err = h.scroll(ctx, l, p, fresh)
		} else if found := targets(source, p.Root); len(found) > 0 && !selector.Disabled(found[0]) {
			if url, leads := p.Link(found[0]); leads && p.shown == nil {
				next, err = h.open(ctx, url)
			} else {
				next, err = h.click(ctx, p, source, fresh)
			}
		}
		if err != nil {
			h.note("Check the paging: going on from %s failed: %v.", p.URL, err)
			break
		}
		if ended = next == nil || !fresh(next); ended {
			break
		}
		now := urlsOf(h.hits(l, next))
		switch {
		case l.turnKey != "":
		case scrolls:
			l.turnKey, l.turn = "scroll", "true"
		case len(now) > len(got) && slices.Equal(now[:len(got)], got):
			l.turnKey, l.turn = "more", source
		default:
			l.turnKey, l.turn = "next", source
		}
		h.add(l, next)
		got, p = distinct(append(got, now...)), next
	}
	if len(got) > l.walked {
		l.walked, l.ended = len(got), ended
	}
}

// scroll moves a list on until it shows fresh hits, or moves no more.
func (h *hunt) scroll(ctx context.Context, l *list, p *page, fresh func(*page) bool) (*page, error) {
	for range 8 {
		if err := h.turn(ctx, p.URL); err != nil {
			return nil, err
		}
		moved, err := h.tab.Scroll(ctx, p.shown, nodesOf(h.hits(l, p)))
		if stale := errors.Is(err, browser.ErrStale); err != nil && !stale {
			return nil, err
		} else if stale {
			moved = true
		}
		done := fresh
		if moved {
			done = func(*page) bool { return true }
		}
		if p, err = h.settle(ctx, done); err != nil || !moved || fresh(p) {
			return p, err
		}
	}
	return p, nil
}
