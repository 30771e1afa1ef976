package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
)

// Object is a key of a ConfigMap or Secret.
type Object struct {
	Kind kube.Kind
	// Namespace is empty for the values namespace.
	Namespace, Name, Key string
	// Revision only orders a read after a write.
	Revision string
}

// ID names the object, given the values namespace.
func (o *Object) ID(namespace string) kube.ID {
	return kube.ID{Kind: o.Kind, Namespace: cmp.Or(o.Namespace, namespace), Name: o.Name}
}

func (o *Object) secret() bool { return o.Kind == kube.Secret }

func (o *Object) describe(namespace string) string {
	if o.Key == DefaultKey {
		return o.ID(namespace).String()
	}
	return fmt.Sprintf("%s, key %s", o.ID(namespace), o.Key)
}

func (o *Object) read(ctx context.Context, from *reading) (content, error) {
	id := o.ID(from.Namespace)
	object, err := from.objects.Do(id, func() (*kube.Object, error) { return from.Objects.Get(ctx, id) })
	if errors.Is(err, kube.ErrNotFound) {
		return content{}, missingError{fmt.Errorf("%w. Publish it first, or mark the source optional", err)}
	}
	if err != nil {
		return content{}, err
	}
	text, ok := object.Data[o.Key]
	if !ok {
		keys := cmp.Or(strings.Join(slices.Sorted(maps.Keys(object.Data)), ", "), "none")
		return content{}, missingError{fmt.Errorf("%s has no key %q (it has: %s). Set key, or mark the source optional", id, o.Key, keys)}
	}
	return content{text: text, fileName: o.Key}, nil
}

func (o *Object) encode() (string, any) {
	fields := withoutEmpty(map[string]string{"name": o.Name, "namespace": o.Namespace, "key": o.Key, "revision": o.Revision})
	if o.Kind == kube.Secret {
		return "secret", fields
	}
	return "configMap", fields
}

func decodeObject(kind kube.Kind, name string, v any) (*Object, error) {
	f, err := newFields(name, v, "name", "namespace", "key", "revision")
	if err != nil {
		return nil, err
	}
	if named, undecided := f.present("name"); len(named) == 0 && !undecided {
		return nil, fmt.Errorf("%s needs a name", name)
	}
	o := &Object{Kind: kind, Key: DefaultKey}
	if revision, ok := f.known["revision"]; ok {
		o.Revision = fmt.Sprint(revision)
	}
	checked := func(into *string, check func(string) error) func(string) error {
		return func(text string) error {
			*into = text
			return check(text)
		}
	}
	return o, cmp.Or(
		f.text("name", checked(&o.Name, kube.CheckName)),
		f.text("namespace", checked(&o.Namespace, kube.CheckNamespace)),
		f.text("key", checked(&o.Key, kube.CheckKey)),
	)
}
