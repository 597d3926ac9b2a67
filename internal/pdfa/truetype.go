package pdfa

// metrics are the parts of a TrueType font that PDF/A compares with the PDF.
// Font libraries want tables that a subset in a PDF need not have.
type metrics struct {
	glyphs, unitsPerEm int
	advances           string // four bytes for each; the last serves all later glyphs
}

func readMetrics(program string) (m metrics, ok bool) {
	if len(program) < 12 || program[:4] != "\x00\x01\x00\x00" && program[:4] != "true" {
		return m, false
	}
	tables := map[string]string{}
	for i := range uint16At(program, 4) {
		entry := 12 + 16*i
		if entry+16 > len(program) {
			return m, false
		}
		start, size := uint32At(program, entry+8), uint32At(program, entry+12)
		if start+size > len(program) {
			return m, false
		}
		tables[program[entry:entry+4]] = program[start : start+size]
	}
	head, hhea, maxp, hmtx := tables["head"], tables["hhea"], tables["maxp"], tables["hmtx"]
	if len(head) < 54 || len(hhea) < 36 || len(maxp) < 6 || tables["loca"] == "" {
		return m, false
	}
	size := 4 * uint16At(hhea, 34)
	if size == 0 || size > len(hmtx) {
		return m, false
	}
	m = metrics{glyphs: uint16At(maxp, 4), unitsPerEm: uint16At(head, 18), advances: hmtx[:size]}
	return m, m.unitsPerEm > 0
}

// width is in thousandths of an em.
func (m metrics) width(glyph int) float64 {
	return float64(uint16At(m.advances, min(4*glyph, len(m.advances)-4))) * 1000 / float64(m.unitsPerEm)
}

func uint16At(s string, at int) int { return int(s[at])<<8 | int(s[at+1]) }
func uint32At(s string, at int) int { return uint16At(s, at)<<16 | uint16At(s, at+2) }
