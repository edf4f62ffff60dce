//go:build linux

package realhost

import (
	"bytes"
	"embed"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"text/template"
)

//go:embed all:files
var files embed.FS

var templateFunctions = template.FuncMap{
	"floatingAddress": func() string { return FloatingAddress },
	"serviceSubnet":   func() string { return serviceSubnet },
	"repository":      func() string { return imageRepository },
}

// render fills in a template from the folder files.
func render(name string, data any) ([]byte, error) {
	parsed, err := template.New(filepath.Base(name)).Funcs(templateFunctions).ParseFS(files, "files/"+name)
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	err = parsed.Execute(&text, data)
	return text.Bytes(), err
}

// renderTree fills in each template of a tree in files, and writes it below root. A template that
// comes out blank makes no file.
func renderTree(tree, root string, data any) error {
	return fs.WalkDir(files, "files/"+tree, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := render(strings.TrimPrefix(path, "files/"), data)
		if err != nil || len(bytes.TrimSpace(text)) == 0 {
			return err
		}
		mode := fs.FileMode(0o644)
		if bytes.HasPrefix(text, []byte("#!")) {
			mode = 0o755
		}
		target := filepath.Join(root, strings.TrimPrefix(path, "files/"+tree))
		if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
			return err
		}
		return os.WriteFile(target, text, mode)
	})
}
