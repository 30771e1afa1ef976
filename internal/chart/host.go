package chart

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"
)

const (
	maxSchemaSize = 16 << 20
	schemaTimeout = 15 * time.Second
)

// host answers a worker's questions during one Render.
type host struct {
	lookup func(ctx context.Context, apiVersion, kind, namespace, name string) (map[string]any, error)
	// answers keeps a chart's repeated lookups, and a second render's, off the cluster.
	answers map[objectQuery]answer
	// found is what lookup has returned, all of which counts as secret.
	found []map[string]any
	// failed is the lookup that ended the render.
	failed *objectQuery
}

func (h *host) object(ctx context.Context, q objectQuery) answer {
	if known, ok := h.answers[q]; ok {
		return known
	}
	var reply answer
	found, err := h.lookup(ctx, q.APIVersion, q.Kind, q.Namespace, q.Name)
	if err == nil && found != nil {
		h.found = append(h.found, found)
		reply.JSON, err = json.Marshal(found)
	}
	if err != nil {
		h.failed, reply.Err = &q, err.Error()
	}
	if h.answers == nil {
		h.answers = map[objectQuery]answer{}
	}
	h.answers[q] = reply
	return reply
}

func (*host) schema(ctx context.Context, address string) answer {
	data, err := downloadSchema(ctx, address)
	if err != nil {
		return answer{Err: err.Error()}
	}
	return answer{JSON: data}
}

func downloadSchema(ctx context.Context, address string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, schemaTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return nil, failed.Err // The validator adds the URL.
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the server answered %s", response.Status)
	}
	data, err := io.ReadAll(io.LimitReader(response.Body, maxSchemaSize+1))
	if len(data) > maxSchemaSize {
		return nil, fmt.Errorf("the schema is over the limit of %s", byteSize(maxSchemaSize))
	}
	return data, err
}
