package fetch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/registry"
	"oras.land/oras-go/v2/registry/remote/auth"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/fetch/index"
)

const (
	chartLayer       = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"
	legacyChartLayer = "application/tar+gzip"
	provenanceLayer  = "application/vnd.cncf.helm.chart.provenance.v1.prov"
	// maxListed bounds the manifests tried in an image index.
	maxListed = 16
)

// ociRepository is one chart's place in a registry.
type ociRepository struct {
	client *Client
	site   *site
	// endpoint's URL is the repository's in the registry's HTTP API.
	endpoint endpoint
}

// manifest is an image manifest or an image index.
type manifest struct {
	Layers    []ocispec.Descriptor `json:"layers"`
	Manifests []ocispec.Descriptor `json:"manifests"`
	digest    string
}

func (c *Client) fromRegistry(ctx context.Context, e endpoint, ref Ref) (*loaded, error) {
	name, tag, digest := splitReference(e.url.Path)
	reference := registry.Reference{Registry: e.url.Host, Repository: strings.Trim(name, "/"), Reference: cmp.Or(digest, toTag(tag))}
	if reference.Validate() != nil {
		return nil, errors.New("not a valid OCI reference. Write it as oci://host/path/chart[:tag][@sha256:…], with the path in lower case")
	}
	s, err := c.siteFor(ctx, e)
	if err != nil {
		return nil, err
	}
	// Naming the scope lets each later request reuse the first one's token.
	ctx = auth.AppendRepositoryScope(ctx, reference, auth.ActionPull)
	r := ociRepository{c, s, e.at(extend(registryURL(e), "/v2/"+reference.Repository))}

	pinned := tag != "" || digest != ""
	if _, err := semver.NewVersion(ref.Version); err == nil && tag == "" {
		tag = ref.Version
	} else if !pinned {
		if tag, err = r.newest(ctx, ref.wantedVersion()); err != nil {
			return nil, err
		}
	}
	found, err := r.resolve(ctx, toTag(tag), digest)
	if err != nil {
		return nil, err
	}
	archive, err := r.archive(ctx, found)
	if err != nil {
		return nil, err
	}
	got, err := archive.load(ctx, ref)
	if err == nil && pinned && (digest != "" || toTag(tag) != toTag(ref.Version)) {
		err = got.checkVersion(ref.Version)
	}
	return got, err
}

func splitReference(path string) (name, tag, digest string) {
	name, digest, _ = strings.Cut(path, "@")
	name, tag, _ = strings.Cut(name, ":")
	return name, tag, digest
}

// withoutTag lets credentials for a chart match each of its tags and digests.
func withoutTag(u *url.URL) *url.URL {
	if u.Scheme != ociScheme {
		return u
	}
	name, _, _ := splitReference(u.Path)
	return &url.URL{Scheme: u.Scheme, Host: u.Host, Path: name}
}

// toTag spells a version as Helm pushes it: a tag cannot hold a plus.
func toTag(version string) string {
	return strings.ReplaceAll(version, "+", "_")
}

func registryURL(e endpoint) *url.URL {
	u := &url.URL{Scheme: "https", Host: registry.Reference{Registry: e.url.Host}.Host()}
	if e.auth.PlainHTTP {
		u.Scheme = "http"
	}
	return u
}

func (r ociRepository) newest(ctx context.Context, version string) (string, error) {
	versions, err := r.client.tags.do(ctx, r.endpoint.key(), r.listVersions)
	if err != nil {
		return "", err
	}
	return index.Pick(versions, version)
}

// resolve always asks the registry, which thereby checks the caller's access.
func (r ociRepository) resolve(ctx context.Context, tag, digest string) (manifest, error) {
	found, err := r.manifest(ctx, cmp.Or(digest, tag))
	if isNotFound(err) {
		return found, fmt.Errorf("%w. Check the chart's name and version", err)
	}
	if err != nil {
		return found, err
	}
	if digest != "" && tag != "" {
		if tagged, err := r.manifest(ctx, tag); err == nil && tagged.digest != digest {
			return found, fmt.Errorf("the tag %s now has the digest %s. Update the digest, or leave out the tag and version", tag, tagged.digest)
		}
	}
	for _, listed := range found.Manifests[:min(len(found.Manifests), maxListed)] {
		if listed.Digest.Validate() != nil {
			continue
		}
		child, err := r.manifest(ctx, listed.Digest.String())
		if _, ok := child.layer(chartLayer); ok || err != nil {
			return child, err
		}
	}
	return found, nil
}

func (r ociRepository) manifest(ctx context.Context, reference string) (manifest, error) {
	data, err := r.manifestData(ctx, reference)
	if err == nil && strings.Contains(reference, ":") {
		err = checkDigest(data, reference)
	}
	if err != nil {
		return manifest{}, err
	}
	found := manifest{digest: digestOf(data)}
	if err := json.Unmarshal(data, &found); err != nil {
		return manifest{}, fmt.Errorf("manifest %s is malformed: %w", reference, err)
	}
	return found, nil
}

// manifestData asks by HEAD for the digest, since Docker Hub counts each GET against a quota. Not every registry answers that.
func (r ociRepository) manifestData(ctx context.Context, reference string) ([]byte, error) {
	accept := http.Header{"Accept": {ocispec.MediaTypeImageManifest + ", " + ocispec.MediaTypeImageIndex +
		", application/vnd.docker.distribution.manifest.v2+json, application/vnd.docker.distribution.manifest.list.v2+json"}}
	address := extend(r.endpoint.url, "/manifests/"+reference)
	got, err := r.client.send(ctx, r.site, http.MethodHead, address, accept, maxManifest)
	if digest := got.header.Get("Docker-Content-Digest"); sha256Digest.MatchString(digest) {
		return r.download(ctx, "/manifests/", digest, accept, maxManifest)
	}
	if !transient(err) {
		got, err = r.client.request(ctx, r.site, address, accept, maxManifest)
	}
	return got.data, err
}

func (m manifest) layer(mediaTypes ...string) (ocispec.Descriptor, bool) {
	// Of several, Helm takes the last.
	for _, layer := range slices.Backward(m.Layers) {
		if slices.Contains(mediaTypes, layer.MediaType) {
			return layer, true
		}
	}
	return ocispec.Descriptor{}, false
}

func (r ociRepository) archive(ctx context.Context, m manifest) (packaged, error) {
	layer, ok := m.layer(chartLayer, legacyChartLayer)
	if !ok {
		return packaged{}, errors.New("not a Helm chart: its manifest has no chart layer. It may be a container image")
	}
	data, err := r.blob(ctx, layer, maxArchive)
	return packaged{data: data, provenance: func() ([]byte, error) {
		layer, ok := m.layer(provenanceLayer)
		if !ok {
			return nil, errors.New("it was pushed without one")
		}
		return r.blob(ctx, layer, maxProvenance)
	}}, err
}

func (r ociRepository) blob(ctx context.Context, layer ocispec.Descriptor, most limit) ([]byte, error) {
	digest := layer.Digest.String()
	if !sha256Digest.MatchString(digest) {
		return nil, fmt.Errorf("the manifest names a layer by %q, which is no SHA-256 digest", digest)
	}
	if layer.Size > most.bytes {
		return nil, most
	}
	return r.download(ctx, "/blobs/", digest, nil, most)
}

// download caches by repository and not by login: the question for the manifest
// has just proved access to the repository, and short-lived tokens would never hit.
func (r ociRepository) download(ctx context.Context, folder, digest string, header http.Header, most limit) ([]byte, error) {
	return r.client.archives.do(ctx, archiveKey{r.endpoint.key(), digest}, func(ctx context.Context) ([]byte, error) {
		return r.client.byDigest("registry "+r.endpoint.url.String(), digest, func() ([]byte, error) {
			got, err := r.client.request(ctx, r.site, extend(r.endpoint.url, folder+digest), header, most)
			return got.data, err
		})
	})
}
