package provider

import (
	"fmt"
	"strings"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/terraform"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

type keys = map[string]string

// live is the test's object, named o, as someone other than the provider sees and edits it.
type live struct {
	*fixture
	kind kube.Kind
}

func (l live) get() (metav1.ObjectMeta, keys, error) {
	if l.kind == kube.ConfigMap {
		o, err := l.Client.CoreV1().ConfigMaps(l.namespace).Get(l.t.Context(), "o", metav1.GetOptions{})
		return o.ObjectMeta, o.Data, err
	}
	o, err := l.Client.CoreV1().Secrets(l.namespace).Get(l.t.Context(), "o", metav1.GetOptions{})
	data := keys{}
	for key, content := range o.Data {
		data[key] = string(content)
	}
	return o.ObjectMeta, data, err
}

func (l live) check(part func(metav1.ObjectMeta, keys) keys, want keys) resource.TestCheckFunc {
	return func(*terraform.State) error {
		meta, data, err := l.get()
		if diff := cmp.Diff(want, part(meta, data), cmpopts.EquateEmpty()); err == nil && diff != "" {
			err = fmt.Errorf("-want +live:\n%s", diff)
		}
		return err
	}
}

func (l live) holds(want keys) resource.TestCheckFunc {
	return l.check(func(_ metav1.ObjectMeta, data keys) keys { return data }, want)
}

func (l live) labelled(want keys) resource.TestCheckFunc {
	return l.check(func(meta metav1.ObjectMeta, _ keys) keys { return meta.Labels }, want)
}

func (l live) annotated(want keys) resource.TestCheckFunc {
	return l.check(func(meta metav1.ObjectMeta, _ keys) keys {
		delete(meta.Annotations, kube.UserAnnotation)
		return meta.Annotations
	}, want)
}

func (l live) plural() string { return strings.ToLower(string(l.kind)) + "s" }

// edit returns a PreConfig that merges patch into the object. In it, DATA stands for the kind's field of plain text.
func (l live) edit(patch string) func() {
	patch = strings.ReplaceAll(patch, "DATA", map[kube.Kind]string{kube.ConfigMap: `"data"`, kube.Secret: `"stringData"`}[l.kind])
	return func() {
		testenv.Check(l.t, l.Client.CoreV1().RESTClient().Patch(types.MergePatchType).Namespace(l.namespace).Resource(l.plural()).Name("o").
			Body([]byte(patch)).Do(l.t.Context()).Error())
	}
}

func (l live) remove() {
	testenv.Check(l.t, l.Client.CoreV1().RESTClient().Delete().Namespace(l.namespace).Resource(l.plural()).Name("o").Do(l.t.Context()).Error())
}

func (l live) create(data keys) {
	meta, ctx := metav1.ObjectMeta{Name: "o", Labels: keys{"theirs": "1"}}, l.t.Context()
	if l.kind == kube.ConfigMap {
		testenv.Must(l.Client.CoreV1().ConfigMaps(l.namespace).Create(ctx, &corev1.ConfigMap{ObjectMeta: meta, Data: data}, metav1.CreateOptions{}))(l.t)
	} else {
		testenv.Must(l.Client.CoreV1().Secrets(l.namespace).Create(ctx, &corev1.Secret{ObjectMeta: meta, StringData: data}, metav1.CreateOptions{}))(l.t)
	}
}

func (l live) address() string { return (&objectResource{kind: l.kind}).name() + ".o" }

// declare is a configuration with the object and any further provider arguments.
func (l live) declare(arguments string, provider ...string) string {
	return l.config(fmt.Sprintf("resource %q \"o\" {\n name = \"o\"\n %s\n}\n", (&objectResource{kind: l.kind}).name(), arguments), provider...)
}
