package pdfa

import (
	"encoding/binary"
	"math"
	"sync"
)

// checkColour accepts the colour spaces that an sRGB output intent covers, and
// those with a sound profile. A bad profile gives way to the device's space,
// which is what a viewer falls back to.
func (c *conversion) checkColour(slot *value) {
	space := c.resolve(slot)
	family, parts := space.String(), space.list()
	if len(parts) > 0 {
		family = parts[0].String()
	}
	switch {
	case family == "/DeviceRGB", family == "/DeviceGray", family == "/Pattern" && len(parts) <= 1:
	case family == "/DeviceCMYK":
		c.refuse("it uses CMYK colour without a profile")
	case family == "/ICCBased" && len(parts) == 2:
		profile := c.resolve(&parts[1])
		sound, known := c.profiles[profile]
		channels := c.at(profile, "/N").index()
		if !known {
			content, err := c.inflate(profile)
			sound = err == nil && soundProfile(content, channels)
			c.profiles[profile] = sound
		}
		if sound {
			return
		}
		device := map[int]string{1: "/DeviceGray", 3: "/DeviceRGB"}[channels]
		if device == "" {
			c.refuse("it uses CMYK colour without a sound profile")
			return
		}
		*slot = name(device)
		c.warn("an image's colour profile is not one that PDF/A allows, so the PDF shows that image as sRGB")
	default:
		c.refuse("it uses a colour space that dredge does not know: %s", family)
	}
}

func soundProfile(icc string, channels int) bool {
	const header = 128
	if len(icc) < header+4 || icc[36:40] != "acsp" || icc[8] < 2 || icc[8] > 4 || uint32At(icc, 0) > len(icc) {
		return false
	}
	if class := icc[12:16]; class != "mntr" && class != "scnr" && class != "prtr" && class != "spac" {
		return false
	}
	tags := uint32At(icc, header)
	if tags > (len(icc)-header-4)/12 {
		return false
	}
	for i := range tags {
		if entry := header + 4 + 12*i; uint32At(icc, entry+4)+uint32At(icc, entry+8) > len(icc) {
			return false
		}
	}
	return channels > 0 && map[string]int{"GRAY": 1, "RGB ": 3, "Lab ": 3, "CMYK": 4}[icc[16:20]] == channels
}

func (c *conversion) addOutputIntent(catalog *value) {
	profile := plainStream("<</N 3 /Filter /FlateDecode>>", packedSRGB())
	intent := literal("<</Type /OutputIntent /S /GTS_PDFA1 /OutputConditionIdentifier (sRGB IEC61966-2.1) /Info (sRGB IEC61966-2.1)>>")
	intent.set("/DestOutputProfile", c.add(profile))
	catalog.set("/OutputIntents", array(intent))
}

var packedSRGB = sync.OnceValue(func() string {
	stream := value{kind: kindDict}
	stream.fill(sRGB())
	return stream.text
})

// sRGB computes an ICC version 2 display profile from the figures of IEC 61966-2-1.
func sRGB() []byte {
	be := binary.BigEndian
	xyz := func(coordinates ...float64) []byte {
		tag := []byte("XYZ \x00\x00\x00\x00")
		for _, n := range coordinates {
			tag = be.AppendUint32(tag, uint32(math.Round(n*65536)))
		}
		return tag
	}
	const points = 1024
	curve := be.AppendUint32([]byte("curv\x00\x00\x00\x00"), points)
	for i := range points {
		x := float64(i) / (points - 1)
		y := x / 12.92
		if x > 0.04045 {
			y = math.Pow((x+0.055)/1.055, 2.4)
		}
		curve = be.AppendUint16(curve, uint16(math.Round(y*65535)))
	}
	const title = "sRGB IEC61966-2.1\x00"
	description := append(be.AppendUint32([]byte("desc\x00\x00\x00\x00"), uint32(len(title))), title...)
	description = append(description, make([]byte, 78)...) // no Unicode or Macintosh title
	d50 := xyz(0.9642, 1, 0.8249)
	tags := []struct {
		names   []string
		content []byte
	}{
		{[]string{"desc"}, description},
		{[]string{"cprt"}, []byte("text\x00\x00\x00\x00No copyright\x00")},
		{[]string{"wtpt"}, d50},
		// The primaries, adapted to D50.
		{[]string{"rXYZ"}, xyz(0.43607, 0.22249, 0.01392)},
		{[]string{"gXYZ"}, xyz(0.38515, 0.71687, 0.09708)},
		{[]string{"bXYZ"}, xyz(0.14307, 0.06061, 0.71410)},
		{[]string{"rTRC", "gTRC", "bTRC"}, curve},
	}
	const entries = 9
	head := make([]byte, 128)
	copy(head[8:], "\x02\x10\x00\x00mntrRGB XYZ \x07\xD0\x00\x01\x00\x01")
	copy(head[36:], "acsp")
	copy(head[68:], d50[8:])
	head = be.AppendUint32(head, entries)
	var body []byte
	for _, tag := range tags {
		for _, signature := range tag.names {
			head = be.AppendUint32(append(head, signature...), uint32(132+12*entries+len(body)))
			head = be.AppendUint32(head, uint32(len(tag.content)))
		}
		body = append(append(body, tag.content...), make([]byte, -len(tag.content)&3)...)
	}
	be.PutUint32(head, uint32(len(head)+len(body)))
	return append(head, body...)
}
