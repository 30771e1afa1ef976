package fetch

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"

	"helm.sh/helm/v3/pkg/chart/loader"
)

// packaged is a chart archive.
type packaged struct {
	data []byte
	// name is the file name under which it was signed, if that is known.
	name       string
	provenance func() ([]byte, error)
}

func (p packaged) load(ctx context.Context, ref Ref) (*loaded, error) {
	digest := digestOf(p.data)
	files, err := unpack(ctx, p.data)
	if err != nil {
		return nil, err
	}
	metadata, err := readMetadata(files)
	if err != nil {
		return nil, err
	}
	if ref.Verify {
		name := cmp.Or(p.name, metadata.Name+"-"+metadata.Version+".tgz")
		if err := verify(p.provenance, ref.Keyring, name, digest); err != nil {
			return nil, fmt.Errorf("cannot verify it: %w", err)
		}
	}
	return &loaded{metadata: metadata, files: files, digest: digest}, nil
}

func unpack(ctx context.Context, data []byte) ([]File, error) {
	tar, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, errors.New("not a chart archive: it is not gzip data")
	}
	// Helm limits the files' content but not their number, and takes only gzip.
	// So bound the tar stream here, and hand it over in an uncompressed wrapper.
	bounded, sink := io.Pipe()
	defer func() { _ = bounded.Close() }()
	stop := context.AfterFunc(ctx, func() { sink.CloseWithError(ctx.Err()) })
	defer stop()
	go func() { sink.CloseWithError(rewrap(sink, tar)) }()

	buffered, err := loader.LoadArchiveFiles(bounded)
	if err != nil {
		return nil, fmt.Errorf("cannot unpack the archive: %w", err)
	}
	files := make([]File, len(buffered))
	for i, file := range buffered {
		files[i] = File(*file)
	}
	return files, nil
}

func rewrap(sink io.Writer, tar io.Reader) error {
	wrapper, err := gzip.NewWriterLevel(sink, gzip.NoCompression)
	if err != nil {
		return err
	}
	_, err = io.CopyN(wrapper, tar, maxTar.bytes+1)
	if err == nil {
		return maxTar
	}
	// Helm stops at the end of the tar data, and so forgives what follows it.
	_ = wrapper.Flush()
	return err
}
