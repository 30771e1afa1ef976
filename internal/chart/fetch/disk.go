package fetch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// disk reads local charts: from a tree in memory, from inside a root, or from anywhere.
type disk struct {
	files fs.FS
	// root is set if files are below it, and isTree if they stand for a repository.
	root   *os.Root
	isTree bool
}

// systemFiles takes the names that os.DirFS and Root.FS refuse: absolute ones, and those that are not UTF-8.
type systemFiles struct {
	open func(string) (*os.File, error)
	stat func(string) (fs.FileInfo, error)
}

func (s systemFiles) Open(name string) (fs.File, error)     { return s.open(name) }
func (s systemFiles) Stat(name string) (fs.FileInfo, error) { return s.stat(name) }

func openDisk(ref Ref) (disk, error) {
	if ref.FS != nil {
		return disk{files: ref.FS, isTree: true}, nil
	}
	if ref.Root == "" {
		return disk{files: systemFiles{os.Open, os.Stat}}, nil
	}
	abs, err := filepath.Abs(ref.Root)
	if err != nil {
		return disk{}, err
	}
	opened, err := os.OpenRoot(abs)
	return disk{files: systemFiles{opened.Open, opened.Stat}, root: opened}, err
}

func (d disk) close() {
	if d.root != nil {
		_ = d.root.Close()
	}
}

// load reads the folder or archive at ref.Chart.
func (d disk) load(ctx context.Context, ref Ref) (*loaded, error) {
	name, err := d.locate(ref.Chart)
	if err != nil {
		return nil, err
	}
	info, err := d.stat(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errors.New("no such folder or archive. Check the path, or set the repository that holds the chart")
	}
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		data, err := d.read(name, maxArchive)
		if err != nil {
			return nil, err
		}
		return packaged{data: data, name: filepath.Base(ref.Chart), provenance: func() ([]byte, error) {
			return d.read(d.resolve(name+".prov"), maxProvenance)
		}}.load(ctx, ref)
	}
	if ref.Verify {
		return nil, errors.New("a folder has no signature to verify. Use a signed archive, or turn verify off")
	}
	files, err := readFolder(ctx, d, name, info)
	if err != nil {
		return nil, err
	}
	metadata, err := readMetadata(files)
	if err != nil {
		return nil, err
	}
	return &loaded{metadata: metadata, files: files, folder: ref.Chart}, nil
}

// locate turns a path into the name that stat and read take.
func (d disk) locate(path string) (string, error) {
	if d.isTree {
		if name := filepath.Clean(path); filepath.IsLocal(name) {
			return name, nil
		}
		return "", fmt.Errorf("%s is outside the chart's repository", path)
	}
	abs, err := filepath.Abs(path)
	if err != nil || d.root == nil {
		return abs, err
	}
	if name, ok := inside(d.root.Name(), abs); ok {
		return d.resolve(name), nil
	}
	// The two may spell one folder differently, as /tmp and /private/tmp do.
	realRoot, rootErr := filepath.EvalSymlinks(d.root.Name())
	realPath, pathErr := filepath.EvalSymlinks(abs)
	if name, ok := inside(realRoot, realPath); ok && rootErr == nil && pathErr == nil {
		return name, nil
	}
	return "", fmt.Errorf("%s is outside %s, the only folder that may be read", path, d.root.Name())
}

func inside(folder, path string) (string, bool) {
	name, err := filepath.Rel(folder, path)
	return name, err == nil && filepath.IsLocal(name)
}

func (d disk) stat(name string) (fs.FileInfo, error) { return fs.Stat(d.files, filepath.ToSlash(name)) }

func (d disk) read(name string, most limit) ([]byte, error) {
	// Opening a named pipe would block, so look first.
	info, err := d.stat(name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", name)
	}
	file, err := d.files.Open(filepath.ToSlash(name))
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	data, err := most.read(file, info.Size())
	if err == nil && d.isTree {
		err = values.RefusePointer(data)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return data, nil
}
