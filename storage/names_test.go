package storage

import (
	"math/rand/v2"
	"strings"
	"testing"

	"golang.org/x/text/unicode/norm"
)

func TestFolderNamesAreReadable(t *testing.T) {
	for id, want := range map[string]string{
		"N01507":                             "N01507",
		"1922.4-B":                           "1922.4-B",
		"a":                                  "a~ca978112ca1bbdcafac2",
		"Café 1/2":                           "Cafe-1-2~",
		"https://museum.example/object?id=7": "museum.example-object-id-7~",
		"葛飾 北斎":                              "葛飾-北斎~",
		"CON.TXT":                            "CON-TXT~",
		"..":                                 "id~",
	} {
		if got := folderName(id); got != want && (!strings.HasSuffix(want, "~") || !strings.HasPrefix(got, want)) {
			t.Errorf("folderName(%q) = %q, want %q", id, got, want)
		}
	}
}

func TestFolderNamesAreSafeAndDistinct(t *testing.T) {
	pieces := []string{"A", "a", "1", ".", " ", "/", "~", "-", "_", "CON", "nul", "é", "e\u0301", "ガ", "한", "\x00", ":", "K", "\u212a", strings.Repeat("長", 30)}
	random := rand.New(rand.NewPCG(1, 2))
	owners := map[string]string{}
	for range 20_000 {
		id := ""
		for range 1 + random.IntN(5) {
			id += pieces[random.IntN(len(pieces))]
		}
		name := folderName(id)
		if err := checkName("folder", name); err != nil || name[0] == '.' || !norm.NFC.IsNormalString(name) {
			t.Fatalf("folderName(%q) = %q: %v", id, name, err)
		}
		folded := strings.ToLower(name)
		if owner, taken := owners[folded]; taken && owner != id {
			t.Fatalf("%q and %q share %q", id, owner, name)
		}
		owners[folded] = id
	}
}

func TestCheckCollection(t *testing.T) {
	for name, good := range map[string]bool{
		"harbour-museum": true, "Musée_2.0": true, "": false, ".dredge": false, "a/b": false, "a b": false,
		"a.": false, "aux": false, formatKey: false, strings.Repeat("a", 101): false,
	} {
		if err := CheckCollection(name); (err == nil) != good {
			t.Errorf("CheckCollection(%q) = %v", name, err)
		}
	}
}
