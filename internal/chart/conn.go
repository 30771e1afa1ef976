package chart

import (
	"bufio"
	"encoding/gob"
	"io"
	"strings"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/fetch"
)

// conn is one end of the pipes between a parent and a worker. A chart's files
// and a manifest follow their message as raw bytes, because gob would copy
// those megabytes several times at each end.
type conn struct {
	in      *bufio.Reader
	out     *bufio.Writer
	decoder *gob.Decoder
	encoder *gob.Encoder
}

func newConn(r io.Reader, w io.Writer) *conn {
	const pipeSize = 64 << 10
	in, out := bufio.NewReaderSize(r, pipeSize), bufio.NewWriterSize(w, pipeSize)
	// Given a buffered reader, gob reads no further than the end of a message.
	return &conn{in: in, out: out, decoder: gob.NewDecoder(in), encoder: gob.NewEncoder(out)}
}

func (c *conn) sendToWorker(message toWorker) error {
	var files []fetch.File
	if message.Job != nil {
		files = message.Job.files
	}
	for _, f := range files {
		message.Files = append(message.Files, fileHeader{f.Name, len(f.Data)})
	}
	if err := c.encoder.Encode(message); err != nil {
		return err
	}
	for _, f := range files {
		if _, err := c.out.Write(f.Data); err != nil {
			return err
		}
	}
	return c.out.Flush()
}

func (c *conn) receiveFromParent() (toWorker, error) {
	var message toWorker
	if err := c.decoder.Decode(&message); err != nil {
		return message, err
	}
	for _, header := range message.Files {
		data := make([]byte, header.Size)
		if _, err := io.ReadFull(c.in, data); err != nil {
			return message, err
		}
		message.Job.files = append(message.Job.files, fetch.File{Name: header.Name, Data: data})
	}
	return message, nil
}

func (c *conn) sendToParent(message toParent) error {
	var manifest string
	if message.Outcome != nil {
		manifest = message.Outcome.manifest
	}
	message.ManifestSize = len(manifest)
	if err := c.encoder.Encode(message); err != nil {
		return err
	}
	if _, err := c.out.WriteString(manifest); err != nil {
		return err
	}
	return c.out.Flush()
}

func (c *conn) receiveFromWorker() (toParent, error) {
	var message toParent
	if err := c.decoder.Decode(&message); err != nil || message.Outcome == nil {
		return message, err
	}
	var manifest strings.Builder
	manifest.Grow(message.ManifestSize)
	_, err := io.CopyN(&manifest, c.in, int64(message.ManifestSize))
	message.Outcome.manifest = manifest.String()
	return message, err
}
