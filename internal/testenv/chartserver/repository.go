package chartserver

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"
)

// Repository is a classic chart repository. Its index has relative URLs, and
// it answers conditional requests.
type Repository struct {
	Server

	indexSize int
	contentMu sync.Mutex
	archives  map[string]Archive
	// index is built when first asked for, so that many additions cost one build.
	index func() (file, error)
}

type file struct {
	data []byte
	etag string
}

func newFile(data []byte) file {
	return file{data, fmt.Sprintf(`"%x"`, sha256.Sum256(data))}
}

// NewRepository serves the chart folders and archives at the given paths.
func NewRepository(options Options, charts ...string) (*Repository, error) {
	r := &Repository{indexSize: options.IndexSize, archives: map[string]Archive{}}
	r.resetIndex()
	if err := publish(r.Add, "", charts...); err != nil {
		return nil, err
	}
	if _, err := r.Index(); err != nil {
		return nil, err
	}
	if err := r.start(options, http.HandlerFunc(r.serve)); err != nil {
		return nil, err
	}
	return r, nil
}

// Publish adds the chart at path, as version unless that is empty.
func (r *Repository) Publish(path, version string) error {
	return publish(r.Add, version, path)
}

// Add adds an archive from Pack, and replaces one of the same name and version.
func (r *Repository) Add(archive Archive) error {
	r.contentMu.Lock()
	defer r.contentMu.Unlock()
	r.archives[archive.FileName()] = archive
	r.resetIndex()
	return nil
}

// ArchiveURL is the direct URL of a chart's archive.
func (r *Repository) ArchiveURL(name, version string) string {
	return r.URL + "/" + archiveFolder + Archive{Name: name, Version: version}.FileName()
}

// Index returns the present index.yaml. After Add, calling it keeps the cost of
// building the index out of the next request.
func (r *Repository) Index() ([]byte, error) {
	index, err := r.currentIndex()
	return index.data, err
}

func (r *Repository) currentIndex() (file, error) {
	r.contentMu.Lock()
	build := r.index
	r.contentMu.Unlock()
	return build()
}

func (r *Repository) resetIndex() {
	archives := maps.Clone(r.archives)
	r.index = sync.OnceValues(func() (file, error) {
		data, err := writeIndex(archives, r.indexSize)
		return newFile(data), err
	})
}

func (r *Repository) serve(w http.ResponseWriter, request *http.Request) {
	folder, name := path.Split(request.URL.Path)
	archiveName, wantsProvenance := strings.CutSuffix(name, ".prov")
	r.contentMu.Lock()
	archive := r.archives[archiveName]
	r.contentMu.Unlock()

	var found file
	switch {
	case request.URL.Path == "/index.yaml":
		var err error
		if found, err = r.currentIndex(); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
	case folder == "/"+archiveFolder && wantsProvenance:
		found = newFile(archive.Provenance)
	case folder == "/"+archiveFolder:
		found = newFile(archive.Data)
	}
	if found.data == nil {
		http.NotFound(w, request)
		return
	}
	w.Header().Set("ETag", found.etag)
	http.ServeContent(w, request, "", time.Time{}, bytes.NewReader(found.data))
}
