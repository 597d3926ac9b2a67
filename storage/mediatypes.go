package storage

import (
	"path"
	"strings"
)

const unknownType = "application/octet-stream"

// extensions is fixed, unlike package mime's table, so that every machine
// gives a file the same key. It holds nothing that a double click would run.
var extensions = map[string]string{
	"application/epub+zip":          ".epub",
	"application/gzip":              ".gz",
	"application/json":              ".json",
	"application/ld+json":           ".jsonld",
	"application/msword":            ".doc",
	"application/pdf":               ".pdf",
	"application/postscript":        ".ps",
	"application/rdf+xml":           ".rdf",
	"application/rtf":               ".rtf",
	"application/vnd.ms-excel":      ".xls",
	"application/vnd.ms-powerpoint": ".ppt",
	"application/x-gzip":            ".gz",
	"application/x-mimearchive":     ".mhtml",
	"application/x-tar":             ".tar",
	"application/xhtml+xml":         ".xhtml",
	"application/xml":               ".xml",
	"application/zip":               ".zip",

	"application/vnd.oasis.opendocument.presentation":                           ".odp",
	"application/vnd.oasis.opendocument.spreadsheet":                            ".ods",
	"application/vnd.oasis.opendocument.text":                                   ".odt",
	"application/vnd.openxmlformats-officedocument.presentationml.presentation": ".pptx",
	"application/vnd.openxmlformats-officedocument.spreadsheetml.sheet":         ".xlsx",
	"application/vnd.openxmlformats-officedocument.wordprocessingml.document":   ".docx",

	"audio/flac":        ".flac",
	"audio/mp4":         ".m4a",
	"audio/mpeg":        ".mp3",
	"audio/ogg":         ".ogg",
	"audio/wav":         ".wav",
	"audio/wave":        ".wav",
	"audio/x-wav":       ".wav",
	"image/avif":        ".avif",
	"image/bmp":         ".bmp",
	"image/gif":         ".gif",
	"image/heic":        ".heic",
	"image/jp2":         ".jp2",
	"image/jpeg":        ".jpg",
	"image/jpg":         ".jpg",
	"image/jxl":         ".jxl",
	"image/png":         ".png",
	"image/svg+xml":     ".svg",
	"image/tiff":        ".tif",
	"image/webp":        ".webp",
	"image/x-icon":      ".ico",
	"message/rfc822":    ".mhtml",
	"model/gltf+json":   ".gltf",
	"model/gltf-binary": ".glb",
	"model/obj":         ".obj",
	"model/stl":         ".stl",
	"multipart/related": ".mhtml",
	"text/csv":          ".csv",
	"text/html":         ".html",
	"text/markdown":     ".md",
	"text/plain":        ".txt",
	"text/xml":          ".xml",
	"video/mp4":         ".mp4",
	"video/mpeg":        ".mpg",
	"video/quicktime":   ".mov",
	"video/webm":        ".webm",
}

// fileKind returns a file's extension and the type to serve it with. Both come
// from the table, so no harvested text reaches a key or a header.
func fileKind(f File) (extension, mediaType string) {
	mediaType, _, _ = strings.Cut(f.Type, ";")
	mediaType = strings.ToLower(strings.TrimSpace(mediaType))
	if extension, ok := extensions[mediaType]; ok {
		return extension, mediaType
	}
	// Many servers call every download an octet stream.
	named := strings.ToLower(path.Ext(f.Name))
	for _, extension := range extensions {
		if extension == named {
			return extension, unknownType
		}
	}
	return ".bin", unknownType
}

// runFileType lets an S3 console show a run's files.
func runFileType(name string) string {
	switch path.Ext(name) {
	case ".json":
		return jsonType
	case ".png":
		return "image/png"
	case ".yaml", ".txt", ".jsonl":
		return "text/plain; charset=utf-8"
	}
	return unknownType
}
