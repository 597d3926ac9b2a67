package pdfa

import (
	"fmt"
	"strings"
	"unicode"
)

// show records the glyphs of a Tj or TJ operation. If one of them needs
// mending, it gives the operations that replace this one.
func (s *scan) show(operand *value) (rewritten []byte) {
	f := s.state.font
	if f == nil || operand == nil {
		s.refuse("page %d has text without a font", s.pages)
		return nil
	}
	parts := operand.list()
	if operand.kind != kindArray {
		parts = []value{*operand}
	}
	mend, glyphs := false, 0
	for i := range parts {
		s.codes = parts[i].appendBytes(s.codes[:0])
		if len(s.codes)%f.codeSize != 0 {
			s.refuse("page %d has text that does not fit its font", s.pages)
			return nil
		}
		for at := 0; at < len(s.codes); at += f.codeSize {
			code := f.code(s.codes[at:])
			f.use(code)
			glyphs++
			if code == 0 {
				if s.missingGlyphs++; s.missingGlyphs == 1 {
					s.firstMissingPage = s.pages
				}
			}
			mend = mend || f.isNotdef(code) || s.needsActualText(code)
		}
	}
	if !mend || !s.spend(glyphs) {
		return nil
	}
	for i := range parts {
		if parts[i].kind == kindNumber {
			rewritten = fmt.Appendf(rewritten, "[%s] TJ\n", parts[i].text)
		} else {
			rewritten = s.appendMended(rewritten, parts[i].bytes())
		}
	}
	return rewritten
}

// Level A wants ActualText for private-use characters (clause 6.2.11.7.3).
func (s *scan) needsActualText(code int) bool {
	f := s.state.font
	return f.private && !s.mark.actualText && s.level.conformance() == "A" && strings.ContainsFunc(f.unicode[code], isPrivate)
}

func isPrivate(r rune) bool { return r >= 0xF0000 || unicode.Is(unicode.Co, r) }

func (s *scan) appendMended(out, codes []byte) []byte {
	f, from := s.state.font, 0
	flush := func(to int) {
		if to > from {
			out = fmt.Appendf(out, "<%X> Tj\n", codes[from:to])
		}
		from = to + f.codeSize
	}
	for at := 0; at < len(codes); at += f.codeSize {
		switch code := f.code(codes[at:]); {
		case f.isNotdef(code):
			flush(at)
			out = fmt.Appendf(out, "%s %s Tf <01> Tj %s %[2]s Tf\n", s.boxFont(f), s.state.size, s.state.name)
		case s.needsActualText(code):
			flush(at)
			// Nothing here knows what an icon means, so it stands for itself.
			out = fmt.Appendf(out, "/Span <</ActualText %s>> BDC <%X> Tj EMC\n", textString(f.unicode[code]).text, codes[at:at+f.codeSize])
		}
	}
	flush(len(codes))
	return out
}

// boxFont names a font whose one glyph is a box as wide as f's .notdef, which
// PDF/A forbids a page to show (clause 6.2.11.8).
func (s *scan) boxFont(f *font) string {
	if f.box.kind == kindNone {
		width := f.width(0)
		left, right := width*0.1, width*0.9
		glyph := fmt.Sprintf("%.3f 0 %.3f 0 %.3f 700 d1", width, left, right)
		if stroke := min(50, width/8); width > 0 {
			glyph += fmt.Sprintf("\n%.3f 0 %.3f 700 re %.3f 50 %.3f 600 re f*", left, right-left, left+stroke, right-left-2*stroke)
		}
		// Poppler guesses a Type 3 font's size from a glyph with a one-letter name
		// or else from any width, and its guess decides where words break.
		box := literal(fmt.Sprintf(`<</Type /Font /Subtype /Type3 /FontMatrix [.001 0 0 .001 0 0] /FontBBox [0 0 %.3f 700]
			/FirstChar 1 /LastChar 2 /Widths [%.3[1]f 600] /Encoding <</Type /Encoding /Differences [1 /box /m]>> /CharProcs <<>> /Resources <<>>>>`, width))
		box.get("/CharProcs").set("/box", s.add(plainStream("<<>>", glyph)))
		box.get("/CharProcs").set("/m", s.add(plainStream("<<>>", "600 0 0 0 0 0 d1")))
		box.set("/ToUnicode", s.add(plainStream("<<>>", string(writeCMap(1, []int{1}, map[int]string{1: "\uFFFD"})))))
		f.box = s.add(box)
	}
	key := "/DredgeBox" + f.box.text
	s.at(s.resources, "/Font").set(key, f.box)
	return key
}
