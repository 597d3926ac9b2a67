package selector

import (
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/antchfx/htmlquery"
	"github.com/antchfx/xpath"
	"golang.org/x/net/html"
)

// An xpathQuery is compiled for each use, because a compiled expression keeps
// state while it runs and selectors are shared between goroutines.
type xpathQuery string

// AttrName returns the name of the attribute that an XPath result stands for, or "".
func AttrName(n *html.Node) string {
	if n.Type == html.TextNode && len(n.Attr) == 1 {
		return n.Attr[0].Key
	}
	return ""
}

// check runs the expression once, since the library finds some mistakes only then.
func (q xpathQuery) check() error {
	page := &html.Node{Type: html.DocumentNode}
	page.AppendChild(&html.Node{Type: html.ElementNode, Data: "html"})
	if _, err := q.evaluate(page); err != nil {
		return fmt.Errorf("this is not usable XPath: %w", err)
	}
	return nil
}

func (q xpathQuery) all(scope *html.Node) []*html.Node {
	// What fails here, after check, is a function given the wrong type by this page: no match.
	found, _ := q.evaluate(scope)
	return found
}

func (q xpathQuery) evaluate(scope *html.Node) (found []*html.Node, err error) {
	defer func() {
		if problem := recover(); problem != nil {
			found, err = nil, fmt.Errorf("%v", problem)
		}
	}()
	expr, err := xpath.Compile(string(q))
	if err != nil {
		return nil, err
	}
	text := ""
	switch result := expr.Evaluate(htmlquery.CreateXPathNavigator(scope)).(type) {
	case *xpath.NodeIterator:
		return inOrder(scope, expr.Select(htmlquery.CreateXPathNavigator(scope))), nil
	case string:
		text = result
	case float64:
		if !math.IsNaN(result) {
			text = strconv.FormatFloat(result, 'f', -1, 64)
		}
	case bool:
		return nil, errors.New("it gives true or false, not a part of the page")
	}
	if text == "" {
		return nil, nil
	}
	return []*html.Node{{Type: html.TextNode, Data: text, Parent: scope}}, nil
}

// inOrder lists results once each and in document order, which the library
// does not promise for unions and reverse axes.
func inOrder(scope *html.Node, results *xpath.NodeIterator) []*html.Node {
	type key struct {
		node *html.Node
		attr string
	}
	var found []*html.Node
	seen, byOwner := map[key]bool{}, map[*html.Node][]*html.Node{}
	for results.MoveNext() {
		at, ok := results.Current().(*htmlquery.NodeNavigator)
		if !ok {
			continue
		}
		k, n := key{node: at.Current()}, at.Current()
		if at.NodeType() == xpath.AttributeNode {
			k.attr = at.LocalName()
			n = &html.Node{Type: html.TextNode, Data: at.Value(), Parent: n, Attr: []html.Attribute{{Key: k.attr}}}
		}
		if !seen[k] {
			seen[k] = true
			found, byOwner[k.node] = append(found, n), append(byOwner[k.node], n)
		}
	}
	for top := scope; top != nil && len(found) > 1; top = top.Parent {
		ordered := append([]*html.Node(nil), byOwner[top]...)
		for n := range top.Descendants() {
			ordered = append(ordered, byOwner[n]...)
		}
		if len(ordered) == len(found) {
			return ordered
		}
	}
	return found
}
