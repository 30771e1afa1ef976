package source

import (
	"io"
	"os"
	"path/filepath"
)

// FilesIn is a Resolver.Open that reads any file, with relative paths starting at dir.
func FilesIn(dir string) func(string) (io.ReadCloser, error) {
	return func(path string) (io.ReadCloser, error) {
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		return os.Open(path)
	}
}
