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

	"helm.sh/helm/v3/pkg/ignore"
)

// entryCost is charged for each linked entry, so that links which multiply
// empty folders reach the limit too.
const entryCost = 4096

// folderReader stands in for Helm's folder loader, which cannot be confined,
// logs every link, and parses values.yaml.
type folderReader struct {
	disk   disk
	top    string
	rules  *ignore.Rules
	files  []File
	linked int64
}

func readFolder(ctx context.Context, d disk, top string, info fs.FileInfo) ([]File, error) {
	text, err := d.read(filepath.Join(top, ignore.HelmIgnore), maxChartFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	rules, err := ignore.Parse(bytes.NewReader(text))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", ignore.HelmIgnore, err)
	}
	rules.AddDefaults()
	reader := folderReader{disk: d, top: top, rules: rules}
	err = reader.walk(ctx, "", []fs.FileInfo{info}, false)
	return reader.files, err
}

func (r *folderReader) walk(ctx context.Context, folder string, parents []fs.FileInfo, viaLink bool) error {
	entries, err := r.disk.list(filepath.Join(r.top, folder))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		linked := viaLink || entry.Type()&fs.ModeSymlink != 0
		if err := r.visit(ctx, path.Join(folder, entry.Name()), parents, linked); err != nil {
			return err
		}
	}
	return nil
}

func (r *folderReader) visit(ctx context.Context, name string, parents []fs.FileInfo, linked bool) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	onDisk := filepath.Join(r.top, name)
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
	if linked {
		if r.linked += max(info.Size(), entryCost); r.linked > maxLinked.bytes {
			return maxLinked
		}
	}
	if info.IsDir() {
		if linked && slices.ContainsFunc(parents, func(parent fs.FileInfo) bool { return os.SameFile(parent, info) }) {
			return fmt.Errorf("the symbolic link %s leads to a folder that contains it", name)
		}
		return r.walk(ctx, name, append(parents, info), linked)
	}
	data, err := r.disk.read(onDisk, maxChartFile)
	if err != nil {
		return fmt.Errorf("%w. If the chart does not need it, list it in %s", err, ignore.HelmIgnore)
	}
	r.files = append(r.files, File{Name: name, Data: trimBOM(data)})
	return nil
}
