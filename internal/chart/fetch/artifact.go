package fetch

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/Masterminds/semver/v3"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/registry"
	"oras.land/oras-go/v2/registry/remote/auth"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/fetch/memfs"
)

const tarBlock = 512

// Artifact reads an oci:// source as Argo CD does: the revision is a tag, a
// digest or a range of versions, and the content is a chart or one layer of files.
func (c *Client) Artifact(ctx context.Context, ref TreeRef) (*Tree, error) {
	tree, err := c.artifact(ctx, ref)
	if err != nil {
		return nil, fmt.Errorf("OCI source %s: %w", ShowURL(ref.URL), err)
	}
	return tree, nil
}

func (c *Client) artifact(ctx context.Context, ref TreeRef) (*Tree, error) {
	u, err := parseURL(ref.URL)
	if err != nil {
		return nil, err
	}
	e, err := c.endpointFor(u, ref.Auth)
	if err != nil {
		return nil, err
	}
	reference := registry.Reference{Registry: e.url.Host, Repository: strings.Trim(e.url.Path, "/")}
	if reference.Validate() != nil {
		return nil, errors.New("not a valid OCI repository. Write it as oci://host/path in lower case, with the tag or digest in targetRevision")
	}
	s, err := c.siteFor(ctx, e)
	if err != nil {
		return nil, err
	}
	ctx = auth.AppendRepositoryScope(ctx, reference, auth.ActionPull)
	r := ociRepository{c, s, e.at(extend(registryURL(e), "/v2/"+reference.Repository))}
	found, err := r.artifactManifest(ctx, reference, cmp.Or(ref.Revision, "*"))
	if err != nil {
		return nil, err
	}
	layer, err := contentLayer(found)
	if err != nil {
		return nil, err
	}
	data, err := r.blob(ctx, layer, maxArchive)
	if err != nil {
		return nil, err
	}
	files, err := unpackLayer(ctx, data, layer.MediaType)
	return &Tree{Files: files, Revision: found.digest}, err
}

// artifactManifest takes the revision for a range only if it is no tag or digest there.
func (r ociRepository) artifactManifest(ctx context.Context, reference registry.Reference, revision string) (manifest, error) {
	_, versionErr := semver.NewVersion(revision)
	_, rangeErr := semver.NewConstraint(revision)
	isRange := versionErr != nil && rangeErr == nil
	reference.Reference = toTag(revision)
	if reference.ValidateReference() == nil {
		found, err := r.manifest(ctx, reference.Reference)
		switch {
		case !isNotFound(err):
			return found, err
		case !isRange:
			return found, fmt.Errorf("%w. Check the repository and targetRevision", err)
		}
	}
	if !isRange {
		return manifest{}, fmt.Errorf("the revision %q is no tag, digest or range of versions", revision)
	}
	tag, err := r.newest(ctx, revision)
	if err != nil {
		return manifest{}, err
	}
	return r.manifest(ctx, toTag(tag))
}

func contentLayer(m manifest) (ocispec.Descriptor, error) {
	if layer, ok := m.layer(chartLayer); ok {
		return layer, nil
	}
	var found []ocispec.Descriptor
	for _, layer := range m.Layers {
		if strings.HasSuffix(layer.MediaType, "tar") || isGzipLayer(layer.MediaType) {
			found = append(found, layer)
		}
	}
	if len(found) != 1 {
		return ocispec.Descriptor{}, fmt.Errorf("it has %d layers of files, but Argo CD reads exactly one", len(found))
	}
	return found[0], nil
}

func isGzipLayer(mediaType string) bool {
	return strings.HasSuffix(mediaType, "tar+gzip") || strings.HasSuffix(mediaType, "tar.gzip")
}

// unpackLayer puts a chart's own folder at the root, so that its path is ".".
func unpackLayer(ctx context.Context, data []byte, mediaType string) (*memfs.FS, error) {
	var stream io.Reader = bytes.NewReader(data)
	if isGzipLayer(mediaType) {
		unzipped, err := gzip.NewReader(stream)
		if err != nil {
			return nil, errors.New("its layer is not gzip data")
		}
		stream = unzipped
	}
	bounded := &io.LimitedReader{R: stream, N: maxTar.bytes}
	files := memfs.New()
	for archive := tar.NewReader(bounded); ctx.Err() == nil; {
		err := addEntry(files, archive, bounded, mediaType == chartLayer)
		switch {
		case bounded.N <= 0:
			return nil, maxTar
		case errors.Is(err, io.EOF):
			return files, nil
		case err != nil:
			return nil, fmt.Errorf("cannot unpack its layer: %w", err)
		}
	}
	return nil, ctx.Err()
}

func addEntry(files *memfs.FS, archive *tar.Reader, bounded *io.LimitedReader, dropTopFolder bool) error {
	header, err := archive.Next()
	if err != nil {
		return err
	}
	name := strings.TrimPrefix(path.Clean(header.Name), "/")
	if dropTopFolder {
		_, name, _ = strings.Cut(name, "/")
	}
	// Each folder on the way takes memory, though the archive need not list it.
	bounded.N -= int64(strings.Count(name, "/")) * tarBlock
	switch header.Typeflag {
	case tar.TypeSymlink:
		return files.AddLink(name, header.Linkname)
	case tar.TypeReg:
		before := bounded.N
		if header.Size >= before {
			return maxTar
		}
		content := make([]byte, header.Size)
		if _, err := io.ReadFull(archive, content); err != nil {
			return errors.New("the archive is cut short")
		}
		// A sparse file is larger than what was read of it.
		bounded.N = before - header.Size
		return files.AddFile(name, content)
	default:
		return nil
	}
}
