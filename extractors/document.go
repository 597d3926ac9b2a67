// Package extractors reads fields, links, pictures and totals from a page. It
// touches neither the network nor a browser: a [Document] is an HTTP body or a
// browser's snapshot, and both are read in the same way.
package extractors

import (
	"bytes"
	"fmt"
	"strings"
	"sync"

	"golang.org/x/net/html"

	"github.com/dredgehq/dredge/internal/selector"
	"github.com/dredgehq/dredge/internal/weburl"
)

// A Document is a parsed page and its address. Once in use it is safe for
// concurrent use, and must be neither changed nor copied.
type Document struct {
	URL  string
	Root *html.Node

	once sync.Once
	base string
}

// Parse reads an HTML body. Its encoding comes from a byte order mark, the
// Content-Type header, a meta tag or the bytes themselves, in that order.
// UTF-8 and Windows-1252 that are evidently mistaken for each other are put right.
// Elements nested more than 512 deep are an error.
func Parse(body []byte, contentType, url string) (*Document, error) {
	text, err := decode(body, contentType)
	if err != nil {
		return nil, fmt.Errorf("decode %s: %w", url, err)
	}
	root, err := html.Parse(bytes.NewReader(text))
	if err != nil {
		if strings.Contains(err.Error(), "exceeds 512") {
			return nil, fmt.Errorf("read %s: its elements are nested more than 512 deep", url)
		}
		return nil, fmt.Errorf("read %s: %w", url, err)
	}
	repairMisread(root)
	return &Document{URL: url, Root: root}, nil
}

// Resolve makes ref absolute as a browser would at n: against the base of n's
// frame, else the page's base element, else the page's address.
func (d *Document) Resolve(n *html.Node, ref string) (string, error) {
	for ; n != nil; n = n.Parent {
		if selector.IsSnapshot(n) {
			// An empty frame inherits its parent's base.
			if base := selector.Get(n, "data-dredge-base"); base != "" && !strings.HasPrefix(base, "about:") {
				return weburl.Resolve(base, ref)
			}
		}
	}
	d.once.Do(func() {
		d.base = d.URL
		if n := d.own(func(n *html.Node) bool { return n.Data == "base" && selector.Has(n, "href") }); n != nil {
			if base, ok := webAddress(weburl.Resolve(d.URL, selector.Get(n, "href"))); ok {
				d.base = base
			}
		}
	})
	return weburl.Resolve(d.base, ref)
}

func webAddress(url string, err error) (string, bool) {
	if err != nil || !strings.HasPrefix(url, "http://") && !strings.HasPrefix(url, "https://") {
		return "", false
	}
	return url, true
}

// own returns the first wanted HTML element that is not in a frame.
func (d *Document) own(wanted func(*html.Node) bool) *html.Node {
	if d.Root == nil {
		return nil
	}
	for n := range selector.Elements(d.Root) {
		if n.Namespace == "" && wanted(n) && closest(n, "iframe", "frame", "svg") == nil {
			return n
		}
	}
	return nil
}

// Link returns the http or https address that n leads to, with its fragment, if
// n is a link, lies in one, or wraps links to one address only. "#" and
// "javascript:" lead nowhere: such an element has to be clicked.
func (d *Document) Link(n *html.Node) (string, bool) {
	if n == nil {
		return "", false
	}
	if selector.AttrName(n) != "" {
		return d.target(n, n.Data)
	}
	if a := closest(n, "a", "area"); selector.Has(a, "href") {
		return d.target(a, selector.Get(a, "href"))
	}
	only := ""
	for a := range selector.Elements(n) {
		if a.Data != "a" {
			continue
		}
		if url, ok := d.target(a, selector.Get(a, "href")); ok {
			if only != "" && only != url {
				return "", false
			}
			only = url
		}
	}
	return only, only != ""
}

func (d *Document) target(n *html.Node, href string) (string, bool) {
	switch strings.TrimSpace(href) {
	case "", "#", "#!", "#0":
		return "", false
	}
	return webAddress(d.Resolve(n, href))
}

// Title returns the text of the page's title element, or "".
func (d *Document) Title() string {
	return selector.Text(d.own(func(n *html.Node) bool { return n.Data == "title" }))
}
