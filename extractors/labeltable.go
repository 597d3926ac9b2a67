package extractors

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"

	"github.com/dredgehq/dredge/internal/selector"
)

// A grid places a table's cells in rows and columns, spans counted.
type grid struct {
	rows  [][]cell
	where map[*html.Node][2]int // a cell's row, and its place in that row
}

type cell struct {
	node                *html.Node
	column, width, down int
}

const maxColumns = 1000

func span(n *html.Node, attr string, limit int) int {
	count, _ := strconv.Atoi(selector.Get(n, attr))
	return min(max(count, 1), limit)
}

func tableRows(table *html.Node) iter.Seq[*html.Node] {
	return func(yield func(*html.Node) bool) {
		for part := range table.ChildNodes() {
			if is(part, "tr") && !yield(part) {
				return
			}
			for row := range part.ChildNodes() {
				if is(row, "tr") && !yield(row) {
					return
				}
			}
		}
	}
}

func newGrid(rows iter.Seq[*html.Node]) *grid {
	g := &grid{where: map[*html.Node][2]int{}}
	takenUntil := map[int]int{}
	for tr := range rows {
		var row []cell
		column, y := 0, len(g.rows)
		for n := range tr.ChildNodes() {
			if !is(n, "td", "th") {
				continue
			}
			for takenUntil[column] > y {
				column++
			}
			c := cell{n, column, span(n, "colspan", maxColumns), span(n, "rowspan", 65534)}
			for x := column; c.down > 1 && x < min(column+c.width, maxColumns); x++ {
				takenUntil[x] = y + c.down
			}
			g.where[n] = [2]int{y, len(row)}
			row, column = append(row, c), column+c.width
		}
		g.rows = append(g.rows, row)
	}
	return g
}

func (g *grid) at(y, column int) *html.Node {
	i, found := slices.BinarySearchFunc(g.rows[y], column, func(c cell, column int) int { return c.column - column })
	if !found {
		return nil
	}
	return g.rows[y][i].node
}

// inTable reads a label that fills a cell: its values lie beside it or, in a header row, under it.
func (s *labelSearch) inTable(m *mark) place {
	table := closest(m.node, "table")
	if table == nil {
		return place{m.weight(), m.blocksAfter(m.node)}
	}
	if s.grids[table] == nil {
		s.grids[table] = newGrid(tableRows(table))
	}
	g := s.grids[table]
	at, ok := g.where[m.node]
	if !ok {
		return place{}
	}
	y, i := at[0], at[1]
	if m.headsColumns(g, y) {
		return place{m.weight(), m.under(g, y, g.rows[y][i])}
	}
	if m.weight() < announced && !m.inLabelColumn(g, y, i) {
		return place{}
	}
	return place{m.weight(), m.beside(g, y, i)}
}

// isLabelCell reports whether a cell holds a label and nothing else.
func (m *mark) isLabelCell(n *html.Node) bool {
	text, short := brief(n)
	switch {
	case !short || selector.Fold(text) == "":
		return false
	case endsInColon(n):
		return true
	case m.colon:
		return is(n, "th") && !is(m.node, "th")
	case is(n, "th"):
		return true
	}
	for at := firstText(n).Parent; at != n.Parent; at = at.Parent {
		if m.has(func(layer *html.Node) bool { return sameStyle(at, layer) && m.telling(layer) }) {
			return true
		}
	}
	return false
}

func (m *mark) isKnown(n *html.Node) bool {
	text, short := brief(n)
	return short && m.known[selector.Fold(text)]
}

func filled(row []cell) (nodes []*html.Node) {
	for _, c := range row[:min(len(row), nearby)] {
		if hasText(c.node) && !isPunctuation(c.node) {
			nodes = append(nodes, c.node)
		}
	}
	return nodes
}

func (m *mark) allLabels(cells []*html.Node) bool {
	return len(cells) > 0 && !slices.ContainsFunc(cells, func(n *html.Node) bool { return !m.isLabelCell(n) })
}

// headsColumns reports whether row y is a row of labels over a row of values.
func (m *mark) headsColumns(g *grid, y int) bool {
	if is(m.node.Parent.Parent, "thead") || selector.Get(m.node, "scope") == "col" {
		return true
	}
	if y+1 == len(g.rows) || selector.Get(m.node, "scope") == "row" {
		return false
	}
	row, cells, below := g.rows[y], filled(g.rows[y]), filled(g.rows[y+1])
	switch {
	case len(row) == 1:
		return len(g.rows[y+1]) == 1 && (m.weight() > bare || y%2 == 0)
	case len(below) > 0 && m.isLabelCell(below[0]) && (len(cells) < 3 || m.allLabels(below)), len(cells) < 2:
		return false
	case m.allLabels(cells):
		// "Date: | | Medium: | " is two empty values.
		return len(cells) >= len(row)-1 && hasText(row[1].node)
	case y > 0 || m.colon || m.has(m.telling):
		return false
	}
	// An unmarked first row: a label where a value would be, or an odd number of words, gives it away.
	for i := 1; i < len(cells); i += 2 {
		if m.isKnown(cells[i]) && m.isKnown(cells[i-1]) && (len(below) == 0 || !m.isKnown(below[0])) {
			return true
		}
	}
	return len(cells) == len(row) && len(cells)%2 == 1 && (len(below) == 0 || !m.isKnown(below[0])) &&
		!slices.ContainsFunc(cells, func(n *html.Node) bool {
			text, short := brief(n)
			return !short || strings.ContainsAny(text, "0123456789")
		})
}

func (m *mark) under(g *grid, y int, head cell) (values []*html.Node) {
	single := len(g.rows[y]) == 1
	for y += head.down; y < len(g.rows); y++ {
		cells := filled(g.rows[y])
		if m.allLabels(cells) && len(cells) >= len(g.rows[y])-1 {
			break
		}
		if n := g.at(y, head.column); n != nil {
			if is(n.Parent.Parent, "tfoot") || single && m.colon && m.startsLabel(n) {
				break
			}
			values = append(values, n)
		}
		if single && m.weight() == bare {
			break
		}
	}
	return values
}

// inLabelColumn reports whether an unannounced cell is the first of a pair.
func (m *mark) inLabelColumn(g *grid, y, i int) bool {
	row := g.rows[y]
	if len(row) == 1 {
		return false
	}
	before := filled(row[:min(i, 20)])
	if len(before) == 0 {
		return i+1 < len(row)
	}
	if last := row[i-1].node; m.isLabelCell(last) {
		return false
	}
	return i+1 < len(row) && (i%2 == 0 || i < 20 && len(before)%2 == 0 || m.has(m.telling))
}

func (m *mark) beside(g *grid, y, i int) (values []*html.Node) {
	row, label := g.rows[y], g.rows[y][i]
	// Where the cells around hold a label and its value each, this one has no value.
	if i+1 < len(row) && m.colon && m.holdsPair(row[i+1].node) &&
		(i > 0 && m.holdsPair(row[i-1].node) || y > 0 && m.holdsPair(g.at(y-1, label.column)) || y+1 < len(g.rows) && m.holdsPair(g.at(y+1, label.column))) {
		return nil
	}
	var value cell
	for j := i + 1; j < len(row) && value.node == nil; j++ {
		n := row[j].node
		switch {
		case m.isLabelCell(n) && (j+1 < len(row) || endsInColon(n)):
			return nil
		case hasText(n) && isPunctuation(n):
		case hasText(n) || soleControl(n) != nil || hasContent(n) && j+1 == len(row):
			value = row[j]
		case !m.isSpacer(g, y, row[j]):
			return nil
		}
	}
	if value.node == nil {
		return nil
	}
	values = append(values, value.node)
	// Further values stand in rows whose label cell is empty or spanned.
	for below := y + 1; below < len(g.rows); below++ {
		head, n := g.at(below, label.column), g.at(below, value.column)
		if n == nil || below >= y+label.down && (head == nil || hasText(head)) || m.isLabelCell(n) {
			break
		}
		values = append(values, n)
	}
	return values
}

// isSpacer reports whether an empty cell is only there for the layout: its
// column is empty in the rows around, and what follows it is not a further pair.
func (m *mark) isSpacer(g *grid, y int, c cell) bool {
	for _, row := range g.rows[max(y-10, 0):min(y+10, len(g.rows))] {
		if slices.ContainsFunc(row[:min(len(row), nearby)], func(other cell) bool {
			return other.column == c.column && hasText(other.node) && !isPunctuation(other.node)
		}) {
			return false
		}
	}
	rest := g.rows[y][g.where[c.node][1]+1:]
	return m.colon || m.has(m.telling) || len(rest) == 1
}

// inColumnOf serves a table row that is itself the record: its labels are in the table's first row.
func (s *labelSearch) inColumnOf(tr *html.Node) {
	table := closest(tr, "table")
	if table == nil {
		return
	}
	for header := range tableRows(table) {
		if header == tr {
			return
		}
		g := newGrid(slices.Values([]*html.Node{header, tr}))
		for _, c := range g.rows[0] {
			if text, _ := brief(c.node); selector.Fold(strings.TrimRight(text, "▲▼↑↓ ")) == s.want {
				if n := g.at(1, c.column); n != nil {
					s.places = append(s.places, place{announced, []*html.Node{n}})
				}
			}
		}
		if len(g.rows[0]) > 1 {
			return
		}
	}
}
