package verdict

import (
	"testing"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
)

func TestAllowedOverrides(t *testing.T) {
	for name, c := range map[string]struct {
		allowed, content string
		want             bool
	}{
		"the path":            {"db.host", "db: {host: a}", true},
		"a path above":        {"db", "db: {host: a, ports: [1]}", true},
		"a longer name":       {"db.host", "db: {hostname: a}", false},
		"one of two":          {"db.host", "db: {host: a, port: 1}", false},
		"a key with a dot":    {`a\.b`, "a.b: 1", true},
		"a key of plain text": {"values.yaml", "text", true},
		"text that is not it": {"db", "text", false},
	} {
		change := NewChange(kube.ID{}, nil, &kube.Object{Data: map[string][]byte{"values.yaml": []byte(c.content)}})
		change.AllowOverridden = []string{c.allowed}
		if got := change.OnlyAllowedOverrides(); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
