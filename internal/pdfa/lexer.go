package pdfa

import (
	"fmt"
	"slices"
	"strings"
)

const (
	regular = iota
	space
	delimiter
)

var classes = func() (table [256]uint8) {
	for _, b := range []byte("\x00\t\n\f\r ") {
		table[b] = space
	}
	for _, b := range []byte("()<>[]{}/%") {
		table[b] = delimiter
	}
	return table
}()

// A lexer reads the syntax that objects, content streams and CMaps share.
// After an error it gives only kindNone.
type lexer struct {
	source string
	at     int
	refs   bool    // "1 0 R" is a reference
	stack  []value // the items of the containers that are open
	slab   []value // room for the items of closed ones
	err    error
}

func (l *lexer) fail(what string) value {
	if l.err == nil {
		l.err = fmt.Errorf("%s at byte %d", what, l.at)
	}
	l.at = len(l.source)
	return value{}
}

func (l *lexer) skipSpace() {
	for l.at < len(l.source) {
		if b := l.source[l.at]; classes[b] == space {
			l.at++
		} else if b != '%' {
			return
		} else if end := strings.IndexAny(l.source[l.at:], "\r\n"); end >= 0 {
			l.at += end
		} else {
			l.at = len(l.source)
		}
	}
}

func (l *lexer) skipRegular() {
	source, at := l.source, l.at // locals stay in registers
	for at < len(source) && classes[source[at]] == regular {
		at++
	}
	l.at = at
}

func (l *lexer) value(depth int) value {
	l.skipSpace()
	if l.at >= len(l.source) {
		return value{}
	}
	start := l.at
	l.at++
	switch b := l.source[start]; {
	case b == '/':
		l.skipRegular()
		return name(l.source[start:l.at])
	case b == '[':
		return l.container(kindArray, "]", depth)
	case b == '(':
		return l.literalString(start)
	case b == '<' && strings.HasPrefix(l.source[l.at:], "<"):
		l.at++
		return l.container(kindDict, ">>", depth)
	case b == '<':
		return l.hexString(start)
	case classes[b] == delimiter:
		return l.fail("a stray " + string(b))
	}
	l.skipRegular()
	text := l.source[start:l.at]
	if !isNumber(text) {
		return word(text)
	}
	// Chrome writes every reference in this one way. Another way fails on the word R.
	if rest := l.source[l.at:]; l.refs && strings.HasPrefix(rest, " 0 R") && (len(rest) == 4 || classes[rest[4]] != regular) {
		l.at += 4
		return value{kind: kindRef, text: text}
	}
	return value{kind: kindNumber, text: text}
}

func isNumber(s string) bool {
	digits, points := 0, 0
	for i := range len(s) {
		switch b := s[i]; {
		case b >= '0' && b <= '9':
			digits++
		case b == '.':
			points++
		case i > 0 || b != '-' && b != '+':
			return false
		}
	}
	return digits > 0 && points <= 1
}

func (v *value) isOperator() bool {
	return v.kind == kindWord && v.text != "true" && v.text != "false" && v.text != "null"
}

func (l *lexer) container(k kind, end string, depth int) value {
	if depth >= maxValueDepth {
		return l.fail("too deep a nest of arrays and dictionaries")
	}
	base := len(l.stack)
	for l.skipSpace(); !strings.HasPrefix(l.source[l.at:], end); l.skipSpace() {
		item := l.value(depth + 1)
		isKey := k == kindDict && (len(l.stack)-base)%2 == 0
		if item.kind == kindNone || item.isOperator() || isKey && item.kind != kindName {
			return l.fail("a broken array or dictionary")
		}
		if len(l.stack) >= maxItems {
			return l.fail("too long an array or dictionary")
		}
		l.stack = append(l.stack, item)
	}
	l.at += len(end)
	items := l.keep(l.stack[base:])
	l.stack = l.stack[:base]
	if k == kindDict && len(items)%2 != 0 {
		return l.fail("a key without a value")
	}
	return value{kind: k, items: items}
}

// keep copies items. Tags make thousands of small dictionaries, which share allocations.
func (l *lexer) keep(items []value) []value {
	if !l.refs || len(items) > 64 {
		return slices.Clone(items)
	}
	if len(items) > len(l.slab) {
		l.slab = make([]value, 680)
	}
	kept := l.slab[:len(items):len(items)]
	l.slab = l.slab[copy(kept, items):]
	return kept
}

func (l *lexer) literalString(start int) value {
	for open := 1; l.at < len(l.source); l.at++ {
		switch l.source[l.at] {
		case '\\':
			l.at++
		case '(':
			open++
		case ')':
			if open--; open == 0 {
				l.at++
				return value{kind: kindString, text: l.source[start:l.at]}
			}
		}
	}
	return l.fail("a string without an end")
}

func (l *lexer) hexString(start int) value {
	for digits := 0; l.at < len(l.source); l.at++ {
		b := l.source[l.at]
		if hexDigit(b) >= 0 {
			digits++
		} else if b == '>' && digits%2 == 0 {
			l.at++
			return value{kind: kindString, text: l.source[start:l.at]}
		} else if classes[b] != space {
			break
		}
	}
	return l.fail("a broken hexadecimal string")
}
