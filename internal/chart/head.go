package chart

import (
	"math"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	"go.yaml.in/yaml/v2"
	"helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/releaseutil"
	viajson "sigs.k8s.io/yaml"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// head is what decides a document's place in the output.
type head struct {
	kind   string
	isHook bool
	hook   string
}

// readHeads fills in each document's head, and fails on the first that Helm
// would refuse. That takes parsing every document in full, a third of the work
// of a render and the only part that can use more than one core.
func readHeads(docs []document) error {
	failures := make([]error, len(docs))
	var taken atomic.Int64
	var readers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), maxWorkers) {
		readers.Go(func() {
			for i := int(taken.Add(1)) - 1; i < len(docs); i = int(taken.Add(1)) - 1 {
				var ok bool
				if docs[i].head, ok = plainHead(docs[i].text); !ok {
					docs[i].head, failures[i] = helmHead(docs[i].text)
				}
			}
		})
	}
	readers.Wait()
	for i, err := range failures {
		if err != nil {
			return yamlFault(docs[i].file, err)
		}
	}
	return nil
}

// helmHead reads a head as Helm does, by way of JSON.
func helmHead(text string) (head, error) {
	var parsed releaseutil.SimpleHead
	if err := viajson.Unmarshal([]byte(text), &parsed); err != nil {
		return head{}, err
	}
	h := head{kind: parsed.Kind}
	if parsed.Metadata != nil {
		h.hook, h.isHook = parsed.Metadata.Annotations[release.HookAnnotation]
	}
	return h, nil
}

// plainHead saves the way through JSON for a document in which that would
// neither fail nor convert anything. It returns false for all others.
func plainHead(text string) (h head, ok bool) {
	var parsed any
	if yaml.Unmarshal([]byte(text), &parsed) != nil || !fitsJSON(parsed, 0) {
		return head{}, false
	}
	top, ok := plainFields(parsed, "apiVersion", "kind", "metadata")
	if !ok || !isText(top["apiVersion"]) || !isText(top["kind"]) {
		return head{}, false
	}
	metadata, ok := plainFields(top["metadata"], "name", "annotations")
	if !ok || !isText(metadata["name"]) {
		return head{}, false
	}
	annotations, ok := plainFields(metadata["annotations"])
	for _, v := range annotations {
		ok = ok && isText(v)
	}
	h.kind, _ = top["kind"].(string)
	hook, isHook := annotations[release.HookAnnotation]
	h.hook, _ = hook.(string)
	h.isHook = isHook
	return h, ok
}

// plainFields accepts null, or a map that spells none of fields in another case.
func plainFields(v any, fields ...string) (map[any]any, bool) {
	m, isMap := v.(map[any]any)
	for key := range m {
		name, _ := key.(string)
		for _, field := range fields {
			if name != field && strings.EqualFold(name, field) {
				return nil, false
			}
		}
	}
	return m, isMap || v == nil
}

// isText accepts null and the strings that JSON carries unchanged.
func isText(v any) bool {
	s, ok := v.(string)
	return v == nil || ok && utf8.ValidString(s)
}

// fitsJSON accepts data of modest depth with only strings for keys and only finite numbers.
func fitsJSON(v any, depth int) bool {
	switch v := v.(type) {
	case map[any]any:
		for key, item := range v {
			if _, ok := key.(string); !ok || !fitsJSON(item, depth+1) {
				return false
			}
		}
	case []any:
		for _, item := range v {
			if !fitsJSON(item, depth+1) {
				return false
			}
		}
	case float64:
		return !math.IsInf(v, 0) && !math.IsNaN(v)
	case nil, string, bool, int, int64, uint64:
	default:
		return false
	}
	return depth <= values.MaxDepth
}
