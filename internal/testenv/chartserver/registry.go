package chartserver

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"

	"github.com/distribution/distribution/v3/configuration"
	"github.com/distribution/distribution/v3/registry/handlers"
	_ "github.com/distribution/distribution/v3/registry/storage/driver/inmemory" // registers the driver
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"github.com/sirupsen/logrus"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/registry"
	"oras.land/oras-go/v2/registry/remote"
)

const namespace = "charts"

// Registry is the CNCF Distribution registry. Its URL is oci://host/charts.
type Registry struct {
	Server

	app     *handlers.App
	digests sync.Map
}

// The registry logs each request, and only to the global logger.
var silenceRegistry = sync.OnceFunc(func() { logrus.SetOutput(io.Discard) })

// NewRegistry serves the chart folders and archives at the given paths.
func NewRegistry(options Options, charts ...string) (*Registry, error) {
	silenceRegistry()
	config := &configuration.Configuration{Storage: configuration.Storage{
		"inmemory":    {},
		"maintenance": {"uploadpurging": map[any]any{"enabled": false}},
	}}
	config.Tags.MaxTags = 1000
	r := &Registry{app: handlers.NewApp(context.Background(), config)}
	err := publish(r.Add, "", charts...)
	if err == nil {
		err = r.start(options, r.app)
	}
	if err != nil {
		_ = r.app.Shutdown()
		return nil, err
	}
	r.URL = "oci://" + r.Host + "/" + namespace
	return r, nil
}

// Publish pushes the chart at path, as version unless that is empty.
func (r *Registry) Publish(path, version string) error {
	return publish(r.Add, version, path)
}

// Add pushes an archive from Pack as `helm push` would. Requests does not count it.
func (r *Registry) Add(archive Archive) error {
	ctx := context.Background()
	target := &remote.Repository{
		Client:    direct{r.app},
		Reference: registry.Reference{Registry: "localhost", Repository: namespace + "/" + archive.Name},
		PlainHTTP: true,
	}
	metadata, err := json.Marshal(archive.metadata)
	if err != nil {
		return err
	}
	var blobs []ocispec.Descriptor
	for _, blob := range []struct {
		mediaType string
		data      []byte
	}{
		{"config.v1+json", metadata},
		{"chart.content.v1.tar+gzip", archive.Data},
		{"chart.provenance.v1.prov", archive.Provenance},
	} {
		if blob.data == nil {
			continue
		}
		pushed, err := oras.PushBytes(ctx, target, "application/vnd.cncf.helm."+blob.mediaType, blob.data)
		if err != nil {
			return err
		}
		blobs = append(blobs, pushed)
	}
	manifest, err := oras.PackManifest(ctx, target, oras.PackManifestVersion1_0, "", oras.PackManifestOptions{
		ConfigDescriptor:    &blobs[0],
		Layers:              blobs[1:],
		ManifestAnnotations: map[string]string{ocispec.AnnotationCreated: "2025-01-01T00:00:00Z"},
	})
	if err != nil {
		return err
	}
	r.digests.Store([2]string{archive.Name, archive.Version}, manifest.Digest.String())
	return target.Tag(ctx, manifest, strings.ReplaceAll(archive.Version, "+", "_"))
}

// Digest returns the digest of a chart's manifest, as in oci://…/name@digest,
// or "" if the chart was not added.
func (r *Registry) Digest(name, version string) string {
	stored, _ := r.digests.Load([2]string{name, version})
	digest, _ := stored.(string)
	return digest
}

// Close stops the registry.
func (r *Registry) Close() {
	r.Server.Close()
	_ = r.app.Shutdown()
}

// direct calls a handler without a connection.
type direct struct {
	handler http.Handler
}

func (d direct) Do(request *http.Request) (*http.Response, error) {
	incoming := request.Clone(request.Context())
	if incoming.Body == nil {
		incoming.Body = http.NoBody
	}
	recorder := httptest.NewRecorder()
	d.handler.ServeHTTP(recorder, incoming)
	response := recorder.Result()
	response.Request = request
	return response, nil
}
