package kube

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

func TestSummarize(t *testing.T) {
	for _, c := range []struct{ message, want string }{
		{
			`Job.batch "a" is invalid: spec.template: Invalid value: {"env":[{"value":"hunter2"}]}: field is immutable`,
			"spec.template: Invalid value; field is immutable",
		},
		{`is invalid: [spec.containers[0].env[12].name: Required value, data[hunter2]: Too long]`, "spec.containers[0].env[12].name: Required value; data: Too long"},
		{`metadata.labels.hunter2.name: Forbidden`, "metadata.labels: Forbidden"},
		{`error when patching "/a": admission webhook "a.example" denied the request`, `admission webhook "a.example"; denied the request`},
		{`it holds admission webhook "hunter2"`, ""},
	} {
		if got, _, _ := strings.Cut(Summarize(c.message), "(the text is withheld"); strings.TrimSpace(got) != c.want {
			t.Errorf("%s\ngives %q, want %q", c.message, got, c.want)
		}
	}
}

// Whatever reaches an apply, an Event or a log of a failed request is this error's text.
func TestNoRefusalQuotesASecret(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	application := Target{Resource: schema.GroupVersionResource{Group: "argoproj.io", Resource: "applications"}}
	for range 3000 {
		text, secret := testenv.ForeignMessage(random)
		for prefix, target := range map[string]Target{
			"": Secret.In("a"), `admission webhook "a.example" denied the request: `: application,
			`applications.argoproj.io "a" is forbidden: ValidatingAdmissionPolicy 'a' with binding 'a' denied request: `: application,
		} {
			status := metav1.Status{Code: []int32{400, 403, 422, 500}[random.IntN(4)], Message: prefix + text}
			if shown := fmt.Sprint(classify(&apierrors.StatusError{ErrStatus: status}, target)); strings.Contains(shown, secret) {
				t.Fatalf("%s\ngives %s", status.Message, shown)
			}
		}
	}
}
