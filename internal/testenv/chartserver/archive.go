package chartserver

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"sigs.k8s.io/yaml"
)

// Archive is a packaged chart.
type Archive struct {
	Name, Version string
	Data          []byte
	// Provenance is the content of a .prov file, if there is one.
	Provenance []byte

	metadata *chart.Metadata
}

// Pack packages the chart folder or archive at path, under another name or
// version where those are not empty. An archive that keeps both is taken as it
// is, with the .prov file beside it. The same input gives the same bytes.
func Pack(path, name, version string) (Archive, error) {
	loaded, err := loader.Load(path)
	if err != nil {
		return Archive{}, fmt.Errorf("chart %s: %w", path, err)
	}
	metadata, changed := loaded.Metadata, name != "" || version != ""
	metadata.Name, metadata.Version = cmp.Or(name, metadata.Name), cmp.Or(version, metadata.Version)
	archive := Archive{Name: metadata.Name, Version: metadata.Version, metadata: metadata}

	if info, err := os.Stat(path); err == nil && !info.IsDir() && !changed {
		if archive.Provenance, err = os.ReadFile(path + ".prov"); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return Archive{}, err
		}
		archive.Data, err = os.ReadFile(path)
		return archive, err
	}
	for _, file := range loaded.Raw {
		if file.Name == "Chart.yaml" && changed {
			if file.Data, err = yaml.Marshal(metadata); err != nil {
				return Archive{}, err
			}
		}
	}
	archive.Data, err = compress(metadata.Name, loaded.Raw)
	return archive, err
}

// FileName is the name that `helm package` would give the archive.
func (a Archive) FileName() string {
	return a.Name + "-" + a.Version + ".tgz"
}

func compress(folder string, files []*chart.File) ([]byte, error) {
	var buffer bytes.Buffer
	zipped := gzip.NewWriter(&buffer)
	archive := tar.NewWriter(zipped)
	for _, file := range files {
		if err := archive.WriteHeader(&tar.Header{Name: folder + "/" + file.Name, Mode: 0o644, Size: int64(len(file.Data))}); err != nil {
			return nil, err
		}
		if _, err := archive.Write(file.Data); err != nil {
			return nil, err
		}
	}
	err := errors.Join(archive.Close(), zipped.Close())
	return buffer.Bytes(), err
}

func publish(add func(Archive) error, version string, paths ...string) error {
	for _, path := range paths {
		archive, err := Pack(path, "", version)
		if err != nil {
			return err
		}
		if err := add(archive); err != nil {
			return fmt.Errorf("chart %s: %w", path, err)
		}
	}
	return nil
}
