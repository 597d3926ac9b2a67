package sheet

import (
	"archive/zip"
	"encoding/xml"
	"errors"
	"io"
	"io/fs"
	"path"
	"regexp"
	"strings"

	"github.com/xuri/excelize/v2"
)

const workbookPart = "xl/workbook.xml"

var linkFormula = regexp.MustCompile(`^(?i)=?HYPERLINK\(\s*"([^"]+)"\s*[,;)]`)

type position struct{ column, row int }

type sheetPart struct{ name, part string }

func visibleSheets(archive *zip.Reader) ([]sheetPart, error) {
	var book struct {
		Sheets []struct {
			Name  string `xml:"name,attr"`
			State string `xml:"state,attr"`
			ID    string `xml:"id,attr"`
		} `xml:"sheets>sheet"`
	}
	data, err := fs.ReadFile(archive, workbookPart)
	if err != nil {
		return nil, err
	}
	if err := xml.Unmarshal(data, &book); err != nil {
		return nil, err
	}
	targets, err := relationships(archive, workbookPart)
	if err != nil {
		return nil, err
	}
	var sheets []sheetPart
	for _, s := range book.Sheets {
		part, absolute := strings.CutPrefix(targets[s.ID], "/")
		if !absolute {
			part = path.Join("xl", part)
		}
		if (s.State == "" || s.State == "visible") && !strings.Contains(part, "chartsheets/") {
			sheets = append(sheets, sheetPart{s.Name, part})
		}
	}
	return sheets, nil
}

// relationships returns the targets that a part refers to, by id.
func relationships(archive *zip.Reader, part string) (map[string]string, error) {
	data, err := fs.ReadFile(archive, path.Join(path.Dir(part), "_rels", path.Base(part)+".rels"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var list struct {
		Items []struct {
			ID     string `xml:"Id,attr"`
			Target string `xml:"Target,attr"`
		} `xml:"Relationship"`
	}
	if err := xml.Unmarshal(data, &list); err != nil {
		return nil, err
	}
	targets := make(map[string]string, len(list.Items))
	for _, item := range list.Items {
		targets[item.ID] = item.Target
	}
	return targets, nil
}

// hyperlinks returns the targets of a sheet's links and HYPERLINK formulas in
// one pass. Asking excelize searches every link for each cell.
func hyperlinks(archive *zip.Reader, part string) (map[position]string, error) {
	targets, err := relationships(archive, part)
	if err != nil {
		return nil, err
	}
	file, err := archive.Open(part)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	links := map[position]string{}
	add := func(ref, target string) {
		first, _, _ := strings.Cut(ref, ":")
		if column, row, err := excelize.CellNameToCoordinates(first); err == nil {
			links[position{column, row}] = trim(target)
		}
	}
	var current string
	for decoder := xml.NewDecoder(file); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return links, nil
		} else if err != nil {
			return nil, err
		}
		start, _ := token.(xml.StartElement)
		switch start.Name.Local {
		case "c":
			current = attribute(start, "r")
		case "f":
			var formula string
			if err := decoder.DecodeElement(&formula, &start); err != nil {
				return nil, err
			}
			if m := linkFormula.FindStringSubmatch(formula); m != nil {
				add(current, m[1])
			}
		case "hyperlink":
			target := targets[attribute(start, "id")]
			// Excel keeps a URL's fragment apart from the rest.
			if fragment := attribute(start, "location"); fragment != "" {
				target += "#" + fragment
			}
			add(attribute(start, "ref"), target)
		}
	}
}

func attribute(element xml.StartElement, name string) string {
	for _, a := range element.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}
