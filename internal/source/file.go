package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// File is the path of a file, as Resolver.Open takes it.
type File string

func (File) secret() bool { return false }

func (f File) describe(string) string { return "file " + string(f) }

func (f File) read(_ context.Context, from *reading) (content, error) {
	file, err := from.Open(string(f))
	if errors.Is(err, fs.ErrNotExist) {
		return content{}, f.explainMissing(from.Open)
	}
	var text []byte
	if err == nil {
		text, err = values.ReadFile(file)
	}
	if err != nil {
		return content{}, fmt.Errorf("file %s: %w", f, err)
	}
	return content{text: text, fileName: string(f)}, nil
}

func (f File) encode() (string, any) { return "file", string(f) }

// FilesIn is a Resolver.Open that reads any file, with relative paths starting at dir.
func FilesIn(dir string) func(string) (io.ReadCloser, error) {
	return func(path string) (io.ReadCloser, error) {
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		return os.Open(path)
	}
}
