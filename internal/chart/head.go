package chart

import (
	"helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/releaseutil"
	"sigs.k8s.io/yaml"
)

// head is what decides a document's place in the output.
type head struct {
	kind   string
	isHook bool
	hook   string
}

// readHeads fills in each document's head, and fails on the first that Helm would refuse.
func readHeads(docs []document) error {
	for i, doc := range docs {
		var err error
		if docs[i].head, err = helmHead(doc.text); err != nil {
			return yamlFault(doc.file, err)
		}
	}
	return nil
}

func helmHead(text string) (head, error) {
	var parsed releaseutil.SimpleHead
	if err := yaml.Unmarshal([]byte(text), &parsed); err != nil {
		return head{}, err
	}
	h := head{kind: parsed.Kind}
	if parsed.Metadata != nil {
		h.hook, h.isHook = parsed.Metadata.Annotations[release.HookAnnotation]
	}
	return h, nil
}
