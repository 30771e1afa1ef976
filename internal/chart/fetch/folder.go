package fetch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/helm4"
)

const (
	ignoreFile = ".helmignore"
	// entryCost is charged for each linked entry, so that links which multiply empty folders reach the limit too.
	entryCost = 4096
)

// folderReader stands in for Helm's folder loader, which cannot be confined,
// logs every link, and parses values.yaml.
type folderReader struct {
	disk  disk
	rules *helm4.IgnoreRules
	files []File
	size  int64
}

func readFolder(ctx context.Context, d disk, top string, info fs.FileInfo) ([]File, error) {
	text, err := d.read(d.resolve(filepath.Join(top, ignoreFile)), maxIgnoreFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	rules, err := helm4.ParseIgnoreRules(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", ignoreFile, err)
	}
	reader := folderReader{disk: d, rules: rules}
	err = reader.walk(ctx, "", top, []fs.FileInfo{info}, false)
	return reader.files, err
}

// walk reads the chart's folder of that name, which links may have put elsewhere on the disk.
func (r *folderReader) walk(ctx context.Context, folder, onDisk string, parents []fs.FileInfo, viaLink bool) error {
	entries, err := fs.ReadDir(r.disk.files, filepath.ToSlash(onDisk))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		target := filepath.Join(onDisk, entry.Name())
		isLink := entry.Type()&fs.ModeSymlink != 0
		if isLink {
			target = r.disk.resolve(target)
		}
		if err := r.visit(ctx, path.Join(folder, entry.Name()), target, parents, viaLink || isLink); err != nil {
			return err
		}
	}
	return nil
}

func (r *folderReader) visit(ctx context.Context, name, onDisk string, parents []fs.FileInfo, linked bool) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	info, err := r.disk.stat(onDisk)
	if err != nil {
		if linked {
			return fmt.Errorf("cannot follow the symbolic link %s: %w", name, err)
		}
		return err
	}
	if r.rules.Ignore(name, info) {
		return nil
	}
	r.size += info.Size()
	if linked {
		r.size += entryCost
	}
	if r.size > maxFolder.bytes {
		return fmt.Errorf("with %s it is %w. List what the chart does not need in %s", name, maxFolder, ignoreFile)
	}
	if info.IsDir() {
		if linked && slices.ContainsFunc(parents, func(parent fs.FileInfo) bool { return os.SameFile(parent, info) }) {
			return fmt.Errorf("the symbolic link %s leads to a folder that contains it", name)
		}
		return r.walk(ctx, name, onDisk, append(parents, info), linked)
	}
	data, err := r.disk.read(onDisk, maxFolder)
	if err != nil {
		return fmt.Errorf("%w. If the chart does not need it, list it in %s", err, ignoreFile)
	}
	r.files = append(r.files, File{Name: name, Data: bytes.TrimPrefix(data, []byte("\ufeff"))})
	return nil
}
