package pdfa

import (
	"cmp"
	"slices"
	"strings"
)

// A drawing is what is known of a content stream.
type drawing struct {
	done    bool
	tagged  bool    // some of it belongs to the structure tree
	text    bool    // it shows text outside tags and artifacts
	advance float64 // of a Type 3 glyph
}

// An edit replaces a stretch of a content stream.
type edit struct {
	start, end int
	text       string
}

// A stretch is content that is neither tagged nor an artifact.
type stretch struct {
	start, end int
	text       bool
}

type textState struct {
	font       *font
	name, size string
}

// A mark says what the open marked-content sequences amount to.
type mark struct{ placed, actualText bool }

// A scan reads one content stream.
type scan struct {
	*conversion
	drawing
	resources  *value
	start, end int // of the operation in hand, with its operands
	state      textState
	saved      []textState
	mark       mark
	marks      []mark
	path       int  // where the path in hand begins, or -1
	joinable   bool // only text was placed since the last loose stretch
	nextID     int
	codes      []byte
	edits      []edit
	loose      []stretch
}

// draw checks and mends a content stream and all that it uses. The owner is the
// page or form whose content it is, and nil for a glyph or a pattern.
func (c *conversion) draw(stream, resources, owner *value) drawing {
	if known := c.drawn[stream]; known != nil {
		if !known.done {
			c.refuse("a drawing on page %d contains itself", c.pages)
		} else if owner != nil && owner != stream {
			c.refuse("page %d shares its content with another", c.pages)
		}
		return *known
	}
	if !c.descend() {
		return drawing{}
	}
	defer c.ascend()
	result := &drawing{}
	c.drawn[stream] = result
	s := scan{conversion: c, resources: resources, path: -1}
	if c.at(resources, "/ColorSpace") != nil {
		// Chrome has none, and a default space there would change what rg and g mean.
		c.refuse("page %d has named colour spaces, which dredge does not know", c.pages)
	}
	content, err := c.inflate(stream)
	if err == nil {
		err = s.run(content)
	}
	if err != nil {
		c.refuse("the content of page %d cannot be read: %v", c.pages, err)
	} else {
		// A form without tags is placed as a whole, by whatever draws it.
		if c.level.conformance() == "A" && owner != nil && (owner != stream || s.tagged) {
			s.placeLoose(owner, stream)
		}
		if len(s.edits) > 0 {
			stream.fill(applyEdits(content, s.edits))
		}
	}
	*result = s.drawing
	result.done = true
	return *result
}

func applyEdits(content string, edits []edit) []byte {
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	out, at := make([]byte, 0, len(content)+32*len(edits)), 0
	for _, e := range edits {
		out = append(append(out, content[at:e.start]...), e.text...)
		at = e.end
	}
	return append(out, content[at:]...)
}

func (s *scan) run(content string) error {
	l := lexer{source: content}
	operands, changed := make([]value, 0, 8), false
	for {
		if len(operands) == 0 {
			l.skipSpace()
			l.at += plainMove(content[l.at:])
			s.start = l.at
		}
		v := l.value(0)
		if v.kind == kindNone {
			break
		}
		if !v.isOperator() {
			if len(operands) >= 40 {
				l.fail("too many operands")
			}
			operands = append(operands, v)
			// Most operands are short numbers and strings, which break no limit.
			if len(v.text) >= 10 || v.kind != kindNumber && v.kind != kindString {
				changed = s.limit(&operands[len(operands)-1], "") || changed
			}
			continue
		}
		s.end = l.at
		if rewritten := s.operate(v.text, operands); rewritten != nil {
			s.edits = append(s.edits, edit{s.start, s.end, string(rewritten)})
		} else if changed && s.spend(1) {
			s.edits = append(s.edits, edit{s.start, s.end, string(appendItems(nil, operands)) + " " + v.text})
		}
		operands, changed = operands[:0], false
	}
	if len(operands) > 0 || len(s.marks) > 0 {
		l.fail("an unfinished operation")
	}
	return l.err
}

// plainMove gives the length of a leading "x 0 Td " that needs no mending, or 0.
// Chrome writes one before most glyphs, so skipping them halves the tokens to read.
func plainMove(content string) int {
	const tail = " 0 Td "
	at, point := 0, -1
	for ; at < len(content) && at < 20; at++ {
		if b := content[at]; b == '.' && point < 0 {
			point = at
		} else if b < '0' || b > '9' {
			break
		}
	}
	if at == 0 || point == at-1 || point < 0 && at > 9 || !strings.HasPrefix(content[at:], tail) {
		return 0
	}
	return at + len(tail)
}

// operate follows one operation, and gives what must replace it, if anything.
func (s *scan) operate(operator string, operands []value) (rewritten []byte) {
	var last *value
	if len(operands) > 0 {
		last = &operands[len(operands)-1]
	}
	switch operator {
	case "Td", "TD", "Tm", "T*", "Tc", "Tw", "Tz", "TL", "Ts", "Tr":
		return nil
	case "Tf":
		if len(operands) != 2 {
			s.refuse("page %d names a font wrongly", s.pages)
			return nil
		}
		s.state = textState{s.font(s.resource(s.resources, "/Font", &operands[0])), operands[0].text, last.String()}
		return nil
	case "Tj", "TJ":
		s.paint(s.start, true)
		s.joinable = !s.mark.placed
		return s.show(last)
	case "m", "re":
		if s.path < 0 {
			s.path = s.start
		}
	case "l", "c", "v", "y", "h", "W", "W*", "cm", "w", "J", "j", "M", "d", "i", "BT", "ET", "rg", "RG", "g", "G", "sc", "SC":
	case "f", "F", "f*", "S", "s", "B", "B*", "b", "b*":
		if s.path >= 0 {
			s.paint(s.path, false)
		}
		s.path = -1
	case "n":
		s.path = -1
	case "q":
		if len(s.saved) >= maxSaves {
			s.refuse("page %d nests graphics states more than %d deep", s.pages, maxSaves)
		} else {
			s.saved = append(s.saved, s.state)
		}
	case "Q":
		if n := len(s.saved) - 1; n >= 0 {
			s.state, s.saved = s.saved[n], s.saved[:n]
		}
	case "BMC", "BDC":
		s.beginMark(operands)
	case "EMC":
		if n := len(s.marks) - 1; n >= 0 {
			s.mark, s.marks = s.marks[n], s.marks[:n]
		} else {
			s.refuse("page %d ends a tag that it never began", s.pages)
		}
	case "gs":
		s.checkState(s.resource(s.resources, "/ExtGState", last))
	case "cs", "CS":
		s.checkColour(last)
	case "scn", "SCN":
		if last.is(kindName) {
			s.checkPattern(s.resource(s.resources, "/Pattern", last))
		}
	case "sh":
		s.checkColour(s.resource(s.resources, "/Shading", last).get("/ColorSpace"))
		s.paint(s.start, false)
	case "Do":
		s.joinable = false
		if form := s.checkObject(s.resource(s.resources, "/XObject", last)); form.tagged {
			s.tagged = true
		} else {
			s.paint(s.start, form.text)
		}
	case "d0", "d1":
		if last != nil {
			s.advance = operands[0].number()
		}
	case "k", "K":
		s.refuse("it uses CMYK colour without a profile")
	default:
		s.refuse("it uses an operator that dredge does not know: %.20s", operator)
	}
	s.joinable = false
	return nil
}

func (s *scan) beginMark(operands []value) {
	if len(s.marks) >= maxReferenceDepth || len(operands) == 0 || len(operands) > 1 && !operands[1].is(kindDict) {
		s.refuse("page %d has a tag that dredge cannot read", s.pages)
		return
	}
	s.marks = append(s.marks, s.mark)
	s.mark.placed = s.mark.placed || operands[0].text == "/Artifact"
	if len(operands) == 1 {
		return
	}
	properties := &operands[1]
	if id := properties.get("/MCID").index(); id >= 0 {
		s.mark.placed, s.tagged, s.nextID = true, true, max(s.nextID, id+1)
	}
	s.mark.actualText = s.mark.actualText || properties.get("/ActualText").is(kindString)
	if lang := properties.get("/Lang"); lang != nil && !languageTag.MatchString(lang.unicode()) {
		s.refuse("page %d names a language wrongly", s.pages)
	}
}

// paint notes that the content from start to the operation in hand leaves ink.
func (s *scan) paint(start int, text bool) {
	if s.mark.placed {
		return
	}
	s.text = s.text || text
	if s.level.conformance() != "A" {
		return
	}
	if n := len(s.loose) - 1; n >= 0 && text && s.joinable {
		s.loose[n].end = s.end
	} else if (n < 0 || s.loose[n].end <= start) && s.spend(2) {
		s.loose = append(s.loose, stretch{start, s.end, text})
	}
}
