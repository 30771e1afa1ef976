package chart

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/fetch"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/helm"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/worker"
)

const schemaTimeout = 15 * time.Second

// question is what a job asks of its parent: the schema at SchemaURL if that is set, or else a lookup.
type question struct {
	Lookup    helm.Query
	SchemaURL string
}

// host answers the questions of all the jobs of one Render. The zero host finds and allows nothing.
type host struct {
	lookup        func(ctx context.Context, apiVersion, kind, namespace, name string) (map[string]any, error)
	remoteSchemas bool
	// answers spares the network a chart's repeated lookups, and those of a second render.
	answers map[question]worker.Answer
	// found is what lookup has returned, all of which counts as secret.
	found []map[string]any
	// failed is the lookup that ended the render.
	failed *helm.Query
	// unreadSchema is set once a remote schema was refused or could not be downloaded.
	unreadSchema bool
}

// UnreadSchemaError is the failure of a render that lacks a remote schema. It says nothing about the values.
type UnreadSchemaError struct{ error }

func (e UnreadSchemaError) Unwrap() error { return e.error }

func (h *host) answer(ctx context.Context, q question) worker.Answer {
	if known, ok := h.answers[q]; ok {
		return known
	}
	var reply worker.Answer
	var err error
	switch {
	case q.SchemaURL == "" && h.lookup == nil:
		return reply
	case q.SchemaURL == "":
		reply.Data, err = h.find(ctx, q.Lookup)
	case h.remoteSchemas:
		reply.Data, err = downloadSchema(ctx, q.SchemaURL)
	default:
		err = errors.New("remote schemas are not allowed here")
	}
	if err != nil {
		reply = worker.Answer{Err: err.Error()}
		h.unreadSchema = h.unreadSchema || q.SchemaURL != ""
	}
	if h.answers == nil {
		h.answers = map[question]worker.Answer{}
	}
	h.answers[q] = reply
	return reply
}

func (h *host) find(ctx context.Context, q helm.Query) ([]byte, error) {
	found, err := h.lookup(ctx, q.APIVersion, q.Kind, q.Namespace, q.Name)
	if err != nil {
		h.failed = &q
		return nil, err
	}
	if found == nil {
		return nil, nil
	}
	h.found = append(h.found, found)
	return json.Marshal(found)
}

func downloadSchema(ctx context.Context, address string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, schemaTimeout)
	defer cancel()
	return fetch.New(fetch.Config{}).File(ctx, address)
}
