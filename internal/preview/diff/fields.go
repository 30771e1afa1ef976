package diff

import (
	"encoding/base64"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// PodEffect is what a change of a field does to pods.
type PodEffect int

// The effects.
const (
	NoEffect PodEffect = iota
	// InPodTemplate is a change that reaches only the pods that start later.
	InPodTemplate
	RestartsPods
)

// versions are one field in the old render, its repeat, the new render and its repeat. A null is the same as no field.
type versions [4]any

// below returns what each version has at one step.
func (v versions) below(step values.Step) versions {
	for i, parent := range v {
		v[i] = child(parent, step)
	}
	return v
}

func child(parent any, step values.Step) any {
	if list, _ := parent.([]any); step.IsIndex && step.Key != "" {
		if step.Index = slices.IndexFunc(list, func(item any) bool { return values.TextAt(item, "name") == step.Key }); step.Index < 0 {
			return nil
		}
	}
	return values.At(parent, values.Path{step})
}

// namedSteps is steps for lists in which each item has a name of its own. It gives none if their order changes, since that can matter.
func (v versions) namedSteps() (steps []values.Step) {
	var names [4][]string
	for i, version := range v {
		list, _ := version.([]any)
		for _, item := range list {
			names[i] = append(names[i], values.TextAt(item, "name"))
		}
		if distinct := sets.New(names[i]...); list == nil || distinct.Len() < len(list) || distinct.Has("") {
			return nil
		}
	}
	shared := func(a, b []string) []string {
		return slices.DeleteFunc(slices.Clone(a), func(name string) bool { return !slices.Contains(b, name) })
	}
	if !slices.Equal(names[0], names[1]) || !slices.Equal(names[2], names[3]) || !slices.Equal(shared(names[0], names[2]), shared(names[2], names[0])) {
		return nil
	}
	for _, name := range sets.List(sets.New(names[0]...).Insert(names[2]...)) {
		steps = append(steps, values.Step{IsIndex: true, Key: name})
	}
	return steps
}

// steps lists the parts in which the versions can be compared, and none if they can only be compared whole.
func (v versions) steps() []values.Step {
	var steps []values.Step
	if first, isList := v[0].([]any); isList {
		for _, version := range v {
			list, _ := version.([]any)
			if len(list) != len(first) || !slices.ContainsFunc(list, isMap) {
				return nil
			}
		}
		for i := range first {
			steps = append(steps, values.Index(i))
		}
		return steps
	}
	keys := values.Tree{}
	for _, version := range v {
		tree, ok := version.(values.Tree)
		if !ok {
			return nil
		}
		maps.Copy(keys, tree)
	}
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		steps = append(steps, values.Key(key))
	}
	return steps
}

func isMap(v any) bool {
	_, ok := v.(values.Tree)
	return ok
}

// fieldComparer collects the differences within one object.
type fieldComparer struct {
	id                 ID
	object             values.Tree
	detailed           bool
	changed, generated []Field
}

func (c *fieldComparer) compare(p values.Path, v versions) {
	if !slices.ContainsFunc(v[1:], func(other any) bool { return !reflect.DeepEqual(v[0], other) }) {
		return
	}
	steps := v.steps()
	if named := v.namedSteps(); c.detailed && named != nil {
		steps = named
	}
	if len(steps) == 0 {
		c.classify(p, v)
		return
	}
	before := len(c.generated)
	for _, step := range steps {
		c.compare(append(slices.Clip(p), step), v.below(step))
	}
	// A Secret of which every key is generated is reported in one piece.
	if len(steps) > 1 && len(c.generated)-before == len(steps) && p.String() == "data" && !c.detailed {
		c.generated = append(c.generated[:before], c.field(p))
	}
}

// classify sorts a field whose versions are not all equal.
func (c *fieldComparer) classify(p values.Path, v versions) {
	equal := func(a, b int) bool { return reflect.DeepEqual(v[a], v[b]) }
	oldVaries := !equal(0, 1)
	newVaries := !equal(2, 3)
	// A random key, or the time of day, can come out the same in renders of both sides.
	sidesMeet := equal(0, 2) || equal(0, 3) || equal(1, 2) || equal(1, 3)
	if newVaries || sidesMeet {
		c.generated = append(c.generated, c.field(p))
	}
	if !sidesMeet && (!oldVaries || !newVaries || c.fixedPartsDiffer(p, v)) {
		field := c.field(p)
		if c.detailed {
			field.Before = v[0]
			field.After = v[2]
		}
		c.changed = append(c.changed, field)
	}
}

// fixedPartsDiffer looks for a true change beside a generated part, as in a
// configuration file or a list of arguments that also holds a random password.
func (c *fieldComparer) fixedPartsDiffer(p values.Path, v versions) bool {
	var parts [4][]any
	for i, version := range v {
		switch version := version.(type) {
		case []any:
			parts[i] = version
		case string:
			if decoded, err := base64.StdEncoding.DecodeString(version); err == nil && c.id.Kind == "Secret" && p[0].Key == "data" {
				version = string(decoded)
			}
			for line := range strings.Lines(withoutPEM(version)) {
				parts[i] = append(parts[i], line)
			}
		}
	}
	if len(parts[0]) != len(parts[1]) || len(parts[2]) != len(parts[3]) {
		return false
	}
	if len(parts[0]) != len(parts[2]) {
		return true
	}
	for i := range parts[0] {
		fixed := reflect.DeepEqual(parts[0][i], parts[1][i]) && reflect.DeepEqual(parts[2][i], parts[3][i])
		if fixed && !reflect.DeepEqual(parts[0][i], parts[2][i]) || !fixed && fixedWordsDiffer(versions{parts[0][i], parts[1][i], parts[2][i], parts[3][i]}) {
			return true
		}
	}
	return false
}

var word = regexp.MustCompile(`[\pL\pN]+`)

// fixedWordsDiffer compares one line up to its first generated word and from its last, as in a URL with a random password.
func fixedWordsDiffer(line versions) bool {
	var forward, backward [4][]string
	for i, version := range line {
		text, _ := version.(string)
		forward[i] = word.FindAllString(text, -1)
		backward[i] = slices.Clone(forward[i])
		slices.Reverse(backward[i])
	}
	return fixedStartDiffers(forward) || fixedStartDiffers(backward)
}

func fixedStartDiffers(words [4][]string) bool {
	for i := range min(len(words[0]), len(words[1]), len(words[2]), len(words[3])) {
		if words[0][i] != words[1][i] || words[2][i] != words[3][i] {
			return false
		}
		if words[0][i] != words[2][i] {
			return true
		}
	}
	return false
}

var pemBlock = regexp.MustCompile(`(?s)-----BEGIN .*?-----END `)

// withoutPEM drops keys and certificates, whose length varies by chance, and bytes that are no text.
func withoutPEM(text string) string {
	if !utf8.ValidString(text) {
		return ""
	}
	return pemBlock.ReplaceAllString(text, "")
}

func (c *fieldComparer) field(p values.Path) Field {
	under := func(prefix string) bool { return strings.HasPrefix(p.String()+".", prefix) }
	field := Field{Path: p}
	switch c.id.Group + "/" + c.id.Kind {
	case "apps/Deployment", "apps/StatefulSet", "apps/DaemonSet", "argoproj.io/Rollout":
		if under("spec.template.") {
			field.Pods = RestartsPods
		}
		if under("spec.template.") && values.TextAt(c.object, "spec", "updateStrategy", "type") == "OnDelete" {
			field.Pods = InPodTemplate
		}
	case "apps/ReplicaSet", "/ReplicationController", "batch/Job", "batch/CronJob":
		if under("spec.template.") || under("spec.jobTemplate.spec.template.") {
			field.Pods = InPodTemplate
		}
	}
	return field
}
