package application

import (
	"testing"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/source"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

func specWith(t *testing.T, native bool, extra string) values.Tree {
	t.Helper()
	d := Definition{Native: native, Extra: testenv.Must(values.Parse([]byte(extra)))(t)}
	spec, _, err := d.Spec(t.Context(), &source.Resolver{})
	testenv.Check(t, err)
	return spec
}

func TestNullInSpecMeansNotSet(t *testing.T) {
	for native, delivery := range map[bool]string{false: "source.plugin.parameters", true: "source.helm.values"} {
		spec := specWith(t, native, "{source: {plugin: null, helm: null}, ignoreDifferences: [{group: null, kind: Service}]}")
		for path, want := range map[string]bool{delivery: true, "ignoreDifferences[0].kind": true, "ignoreDifferences[0].group": false} {
			if values.Has(spec, testenv.Must(values.ParsePath(path))(t)) != want {
				t.Errorf("%s should be set: %v; got %v", path, want, spec)
			}
		}
	}
}
