package source

import (
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// Encode writes sources as the YAML that Parse reads.
func Encode(sources []Source) ([]byte, error) {
	list := make([]any, len(sources))
	for i, s := range sources {
		entry := withoutEmpty(map[string]string{"file": s.File, "decrypt": string(s.Decrypt), "targetPath": s.TargetPath.String()})
		switch {
		case s.Object != nil:
			kind := "configMap"
			if s.Object.Kind == kube.Secret {
				kind = "secret"
			}
			entry[kind] = withoutEmpty(map[string]string{
				"name": s.Object.Name, "namespace": s.Object.Namespace, "key": s.Object.Key, "revision": s.Object.Revision,
			})
		case s.Inline != nil && s.Inline.Tree != nil:
			entry["inline"] = s.Inline.Tree
		case s.Inline != nil:
			entry["inline"] = s.Inline.Text
		}
		if s.Optional {
			entry["optional"] = true
		}
		list[i] = entry
	}
	return values.Encode(list)
}

func withoutEmpty(fields map[string]string) values.Tree {
	tree := values.Tree{}
	for key, text := range fields {
		if text != "" {
			tree[key] = text
		}
	}
	return tree
}
