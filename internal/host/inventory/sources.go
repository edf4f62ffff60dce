package inventory

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/unseat/unseat/internal/host/remote"
)

const stdinSource = "-"

// folderLister picks the files of a folder.
type folderLister func(folder string) ([]string, error)

// listFiles turns files, folders and patterns into files, each named once.
func listFiles(sources []string, inFolder folderLister) ([]string, error) {
	if len(sources) == 0 {
		return defaultFile()
	}
	var files []string
	seen := map[string]bool{}
	for _, source := range sources {
		found, err := expandSource(remote.ExpandHome(source), inFolder)
		if err != nil {
			return nil, err
		}
		for _, file := range found {
			target, err := filepath.EvalSymlinks(file)
			if err != nil {
				target = file // standard input, or a pipe
			}
			if target = absolute(target); !seen[target] {
				seen[target] = true
				files = append(files, file)
			}
		}
	}
	if len(files) > maxFiles {
		return nil, fmt.Errorf("%s: more than the limit of %d files", strings.Join(sources, ", "), maxFiles)
	}
	return files, nil
}

func defaultFile() ([]string, error) {
	usual := []string{"k0sctl.yaml", "k0sctl.yml", "mke4.yaml"}
	found := slices.DeleteFunc(usual, func(name string) bool { return !exists(name) })
	switch len(found) {
	case 0:
		return nil, fmt.Errorf("no k0sctl.yaml or mke4.yaml in %s; name the inventory with -c", absolute("."))
	case 1:
		return found, nil
	}
	return nil, fmt.Errorf("%s holds %s; choose one with -c", absolute("."), strings.Join(found, " and "))
}

func expandSource(source string, inFolder folderLister) ([]string, error) {
	if source == stdinSource {
		return []string{source}, nil
	}
	info, err := os.Stat(source)
	if err != nil {
		if matches, _ := filepath.Glob(source); len(matches) > 0 {
			return matches, nil
		}
		return nil, fileError(source, err)
	}
	if !info.IsDir() {
		return []string{source}, nil
	}
	return inFolder(source)
}

func yamlBelow(source string) (files []string, err error) {
	err = fs.WalkDir(os.DirFS(source), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return fileError(filepath.Join(source, path), err)
		case len(files) > maxFiles:
			return fs.SkipAll
		case path != "." && strings.HasPrefix(entry.Name(), "."):
			// Editors' lock files, .git, and the second copy in a mounted ConfigMap.
			if entry.IsDir() {
				return fs.SkipDir
			}
		case entry.IsDir() && isVarsFolder(entry.Name()):
			return fs.SkipDir
		case !entry.IsDir() && slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(filepath.Ext(path))):
			files = append(files, filepath.Join(source, path))
		}
		return nil
	})
	return files, err
}

func fileError(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("%s: %w", path, err)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func absolute(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}
