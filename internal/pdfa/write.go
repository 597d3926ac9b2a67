package pdfa

import (
	"fmt"
	"hash/crc32"
	"hash/fnv"
	"strconv"
)

// write lays the file out as ISO 19005 clause 6.1 asks. Streams are copied as they are.
func (d *document) write() []byte {
	size := d.size + d.size/16 + 8<<10
	for _, v := range d.objects[d.read:] {
		size += len(v.text) + 256
	}
	out := append(make([]byte, 0, size), "%PDF-1.7\n%\xE2\xE3\xCF\xD3\n"...)
	offsets := make([]int, len(d.objects))
	for number := 1; number < len(d.objects); number++ {
		offsets[number] = len(out)
		out = append(strconv.AppendInt(out, int64(number), 10), " 0 obj\n"...)
		switch v := d.objects[number]; {
		case v == nil:
			out = append(out, "null"...)
		case v.kind == kindStream:
			v.set("/Length", integer(len(v.text)))
			out = append(appendValue(out, v), "\nstream\n"...)
			out = append(append(out, v.text...), "\nendstream"...)
		default:
			out = appendValue(out, v)
		}
		out = append(out, "\nendobj\n"...)
	}
	table := len(out)
	// The identifier only tells files apart, so a fast checksum will do.
	id := fnv.New128a()
	_, _ = fmt.Fprint(id, table, crc32.ChecksumIEEE(out), crc32.Checksum(out, crc32.MakeTable(crc32.Castagnoli)))

	out = fmt.Appendf(out, "xref\n0 %d\n0000000000 65535 f \n", len(d.objects))
	for _, offset := range offsets[1:] {
		out = append(out, "0000000000 00000 n \n"...)
		for at := len(out) - 11; offset > 0; at, offset = at-1, offset/10 {
			out[at] = byte('0' + offset%10)
		}
	}
	return fmt.Appendf(out, "trailer\n<</Size %d /Root %d 0 R /Info %d 0 R /ID [<%x> <%[4]x>]>>\nstartxref\n%d\n%%%%EOF\n",
		len(d.objects), d.trailer.get("/Root").index(), d.trailer.get("/Info").index(), id.Sum(nil), table)
}

func appendValue(out []byte, v *value) []byte {
	switch v.kind {
	case kindRef:
		return append(append(out, v.text...), " 0 R"...)
	case kindArray:
		return append(appendItems(append(out, '['), v.items), ']')
	case kindDict, kindStream:
		return append(appendItems(append(out, "<<"...), v.items), ">>"...)
	}
	return append(out, v.text...)
}

func appendItems(out []byte, items []value) []byte {
	for i := range items {
		if i > 0 {
			out = append(out, ' ')
		}
		out = appendValue(out, &items[i])
	}
	return out
}
