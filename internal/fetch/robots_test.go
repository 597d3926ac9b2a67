package fetch

import (
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

func TestRobotsRules(t *testing.T) {
	for _, c := range []struct{ robots, open, closed string }{
		{"", "/ /a", ""},
		{"User-agent: *\nDisallow:", "/a", ""},
		{"Disallow: /", "/a", ""},
		{"User-agent: *\nDisallow: /", "/robots.txt", "/ /a ?q=1"},
		{"\uFEFFuser-AGENT : *\r\n\r\ndisallow : /a # why\r", "/A /b", "/a /ab /a/c"},
		{"User-agent: *\nDisallow: /\n\nUser-agent: Dredge/1.0\nDisallow: /a", "/b", "/a"},
		{"User-agent: dredger\nDisallow: /", "/a", ""},
		{"User-agent: x\nSitemap: /s\nUser-agent: dredge\nDisallow: /a\nUser-agent: y\nDisallow: /b\nUser-agent: dredge\nDisallow: /c", "/b", "/a /c"},
		{"User-agent: *\nCrawl-delay: 1\nUser-agent: x\nDisallow: /", "/a", ""},
		{"User-agent: *\nDisallow: /a\nAllow: /a/b\nDisallow: /t\nAllow: /t", "/a/b /t", "/a/c"},
		{"User-agent: *\nDisallow: /*.pdf$\nDisallow: /*?*sort=", "/a.pdf?x /a?b=1", "/x/a.pdf /a.pdf#2 /a?b=1&sort=2"},
		{"User-agent: *\nDisallow: /größe\nDisallow: /a%2fb", "/a/b", "/gr%C3%B6%C3%9Fe /gr%c3%b6%c3%9fe /a%2Fb"},
		{"<html><h1>Not found</h1>", "/a", ""},
	} {
		rules := ParseRobots([]byte(c.robots), "dredge")
		for want, paths := range map[bool]string{true: c.open, false: c.closed} {
			for path := range strings.FieldsSeq(paths) {
				if rules.Allows("https://museum.example"+path) != want {
					t.Errorf("%q allows %s: %v", c.robots, path, !want)
				}
			}
		}
	}
	if got := ParseRobots([]byte("User-agent: *\nCrawl-delay: 9\nUser-agent: dredge\nCrawl-delay: 0,5"), "dredge").Delay; got != time.Second/2 {
		t.Errorf("Delay = %s", got)
	}
}

func TestRobotsThatCannotBeRead(t *testing.T) {
	for status, open := range map[int]bool{302: true, 401: true, 403: true, 404: true, 429: false, 500: false, 503: false} {
		site := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", "/robots.txt")
			http.Error(w, "User-agent: *\nDisallow: /", status)
		})
		rules, err := visitor(t, Policy{}, Credentials{}, site.URL).Robots(t.Context(), site.URL, "dredge")
		if got := err == nil && rules.Allows(site.URL+"/a"); got != open {
			t.Errorf("status %d leaves the site open: %v (%v)", status, got, err)
		}
	}
}

func FuzzRobots(f *testing.F) {
	f.Add("User-agent: *\nDisallow: /a*b$\nCrawl-delay: 1e99", "/*a*a$", "/aXa")
	f.Add("\xef\xbbuser-agent:dredge\rallow:%", "/a$b*", "/a$bc")
	f.Fuzz(func(t *testing.T, robots, pattern, path string) {
		rules := ParseRobots([]byte(robots), "dredge")
		if rules.Allows(path); rules.Delay < 0 || !rules.Allows("http://museum.example/robots.txt") {
			t.Errorf("Delay = %s, or robots.txt closes itself", rules.Delay)
		}
		if !utf8.ValidString(pattern) || !utf8.ValidString(path) {
			return
		}
		body, anchored := strings.CutSuffix(pattern, "$")
		expression := "(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(body), `\*`, ".*")
		if anchored {
			expression += "$"
		}
		if want, err := regexp.MatchString(expression, path); err == nil && matches(pattern, path) != want {
			t.Errorf("matches(%q, %q) = %v", pattern, path, !want)
		}
	})
}
