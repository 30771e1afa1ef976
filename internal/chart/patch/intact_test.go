package patch

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestAMergeLosesNothing(t *testing.T) {
	const (
		service = "{apiVersion: v1, kind: Service, metadata: {name: a}, spec: {%s}}"
		pod     = "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{name: a, %s}]}}"
		http    = "{name: http, port: 80, protocol: TCP}"
		quic    = "{name: quic, port: 443, protocol: UDP}"
		https   = "{name: https, port: 443, protocol: TCP}"
		refused = ""
	)
	for name, c := range map[string]struct{ object, before, patch, want string }{
		"a port without its protocol": {service, "ports: [" + http + "]", "ports: [{name: https, port: 443}, " + quic + "]", refused},
		"all with their protocol": {
			service, "ports: [" + http + "]", "ports: [" + https + ", " + quic + "]", "ports: [" + https + ", " + quic + ", " + http + "]",
		},
		"none with a protocol": {
			service, "ports: [{port: 80, name: a}]", "ports: [{port: 80, nodePort: 1}]", "ports: [{port: 80, name: a, nodePort: 1}]",
		},
		"UDP beside an implied TCP": {service, "ports: [{name: https, port: 443}]", "ports: [" + quic + "]", refused},
		"an ignored change":         {service, "ports: [" + http + "]", "ports: [{port: 80, nodePort: 1}]", refused},
		"an ignored deletion":       {service, "ports: [" + http + ", " + quic + "]", "ports: [{port: 80, $patch: delete}]", refused},
		"a deletion": {
			service, "ports: [" + https + ", " + quic + "]", "ports: [{port: 443, protocol: TCP, $patch: delete}]", "ports: [" + quic + "]",
		},
		"a list that is not patched": {
			service, "ports: [{name: https, port: 443}, " + quic + "]", "type: NodePort", "type: NodePort, ports: [{name: https, port: 443}, " + quic + "]",
		},
		"a replaced map":              {service, "selector: {a: b}", "selector: {$patch: replace, c: d}", "selector: {c: d}"},
		"a directive of kubectl":      {service, "type: NodePort", "$retainKeys: [type], type: ClusterIP", refused},
		"container ports":             {pod, "ports: [{containerPort: 53}]", "ports: [{containerPort: 53, protocol: UDP}]", refused},
		"a repeated variable":         {pod, "env: [{name: A, value: a}, {name: A, value: b}]", "image: b", refused},
		"a list that is always whole": {pod, "args: [a, b]", "args: [c]", "args: [c]"},
		"a value makes way for a ref": {
			pod, "env: [{name: A, value: a}]", "env: [{name: A, value: null, valueFrom: {a: b}}]", "env: [{name: A, valueFrom: {a: b}}]",
		},
		"empty parts and nulls remain": {pod, "resources: {}, env: [], args: null", "image: b", "resources: {}, env: [], args: null, image: b"},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := Apply(mustParse(t, "- patch: "+fmt.Sprintf(c.object, c.patch)), fmt.Sprintf(c.object, c.before))
			if c.want == refused {
				if err == nil || !strings.Contains(err.Error(), "JSON 6902") {
					t.Fatalf("got %v, %v", got, err)
				}
				return
			}
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(objectsIn(t, fmt.Sprintf(c.object, c.want)), objectsIn(t, got[0])); diff != "" {
				t.Errorf("-want +got:\n%s", diff)
			}
		})
	}
}
