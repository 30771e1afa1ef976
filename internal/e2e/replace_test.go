package e2e

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

func TestAReplacementFinishesOrTakesNothing(t *testing.T) {
	s := newStage(t)
	const address = "helmbridge_config_map.o"
	declare := func(name string) string {
		return "resource \"helmbridge_config_map\" \"o\" {\n name = \"" + name + "\"\n data = { ours = \"1\" }\n}\n"
	}
	ways := map[string]func() []string{
		"-replace": func() []string { return []string{"apply", "-auto-approve", "-replace=" + address} },
		"taint": func() []string {
			s.OK("taint", address)
			return []string{"apply", "-auto-approve"}
		},
	}
	refused := func(reason string) {
		t.Helper()
		for way, arguments := range ways {
			output := s.Fails(arguments()...)
			if o := s.configMap("o"); o.Data["ours"] != "1" || o.DeletionTimestamp != nil {
				t.Fatalf("after %s the object is %v", way, o)
			}
			testenv.Contains(t, output, "cannot be replaced", reason)
			_, _ = s.Run(t.Context(), "untaint", address)
			s.Converged()
		}
	}
	finalize := func(finalizers ...string) {
		o := s.configMap("o")
		o.Finalizers = finalizers
		testenv.Must(s.cluster.Client.CoreV1().ConfigMaps(s.namespace).Update(t.Context(), o, metav1.UpdateOptions{}))(t)
	}

	s.Apply(declare("o"))
	for way, arguments := range ways {
		before := s.configMap("o").UID
		s.OK(arguments()...)
		if s.configMap("o").UID == before {
			t.Errorf("%s kept the object", way)
		}
	}
	finalize("example.org/hold")
	refused("example.org/hold")
	finalize()

	theirs := []byte(`{"apiVersion": "v1", "kind": "ConfigMap", "data": {"theirs": "1"}}`)
	testenv.Must(s.cluster.Client.CoreV1().ConfigMaps(s.namespace).Patch(
		t.Context(), "o", types.ApplyPatchType, theirs, metav1.PatchOptions{FieldManager: kube.NewManager()}))(t)
	refused("another configuration")
	testenv.Contains(t, s.Apply(declare("renamed")), "only the keys of this one were removed")
}
