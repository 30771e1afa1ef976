package provider

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/publish"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/source"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// declaration is an object's content as far as it can be told without I/O.
type declaration struct {
	publish.Declaration
	sources        []source.Source
	sourcesPartial bool
	// warnings grows when the sources are resolved.
	warnings []string
}

// declared reads and checks the content. On failure it still returns what it could read.
func (m *objectModel) declared() (*declaration, error) {
	stored, storedErr := newDocument("values", m.Values)
	writeOnly, writeOnlyErr := newDocument("values_wo", m.ValuesWO)
	data, dataErr := flatContent("data", m.Data, m.BinaryData)
	dataWO, dataWOErr := flatContent("data_wo", m.DataWO, m.BinaryDataWO)
	sources, sourcesPartial, sourcesErr := decodeSources(m.Sources)

	d := &declaration{sources: sources, sourcesPartial: sourcesPartial}
	d.Key = m.key()
	d.Sourced = !m.Sources.IsNull() && !m.Sources.IsUnderlyingValueNull()
	d.ValuesWO = publish.WriteOnly{Content: m.documentContent(writeOnly), Given: writeOnly.set, Revision: pinOf(m.ValuesWORevision)}
	d.DataWO = publish.WriteOnly{Content: dataWO, Given: !m.DataWO.IsNull() || !m.BinaryDataWO.IsNull(), Revision: pinOf(m.DataWORevision)}
	var joinErr error
	d.Stored, joinErr = publish.Join(m.documentContent(stored), data)
	if err := cmp.Or(storedErr, writeOnlyErr, dataErr, dataWOErr, sourcesErr); err != nil {
		return d, err
	}
	if stored.text != nil && writeOnly.text != nil || len(sources) > 0 && (stored.text != nil || writeOnly.text != nil) {
		return d, errors.New("only one of values, values_wo and values_sources can be set")
	}
	for _, p := range slices.Concat(values.Inexact(stored.tree), values.Inexact(writeOnly.tree)) {
		d.warnings = append(d.warnings, fmt.Sprintf(
			"The integer at %s is published whole, but loses digits in templates, where Helm makes it a float. Give it as a string.", p))
	}
	_, allErr := publish.Join(d.Stored, d.ValuesWO.Content, d.DataWO.Content)
	return d, cmp.Or(joinErr, allErr)
}

func (m *objectModel) key() string { return cmp.Or(m.Key.ValueString(), source.DefaultKey) }

func (m *objectModel) documentContent(d document) publish.Content {
	c := publish.Content{Data: map[string][]byte{}, Partial: d.partial || d.set && m.Key.IsUnknown()}
	if d.text != nil && !m.Key.IsUnknown() {
		c.Data[m.key()] = d.text
	}
	return c
}

// flatContent joins the argument name and its twin in base64.
func flatContent(name string, texts, encoded types.Map) (publish.Content, error) {
	text, textErr := mapContent(name, texts)
	binary, binaryErr := mapContent("binary_"+name, encoded)
	binary.Binary = binary.Keys()
	for _, key := range binary.Binary {
		if string(binary.Data[key]) == publish.Withheld {
			continue
		}
		decoded, err := base64.StdEncoding.DecodeString(string(binary.Data[key]))
		if err != nil {
			return publish.Content{}, fmt.Errorf("binary_%s[%q] is not base64. Use filebase64 or base64encode", name, key)
		}
		binary.Data[key] = decoded
	}
	all, joinErr := publish.Join(text, binary)
	return all, cmp.Or(textErr, binaryErr, joinErr)
}

func mapContent(name string, m types.Map) (publish.Content, error) {
	elements, partial, err := stringMap(name, m)
	c := publish.Content{Data: map[string][]byte{}, Partial: partial}
	for key, text := range elements {
		c.Data[key] = []byte(text)
	}
	return c, err
}

func pinOf(revision types.Int64) publish.Revision {
	return publish.Revision{Number: revision.ValueInt64(), Set: !revision.IsNull(), Unknown: revision.IsUnknown()}
}

// history is what came before a write. All of it is empty for a new object.
type history struct {
	state  objectModel
	ledger publish.Ledger
	live   kube.Object
	// handedOver is set if the state is made up from what a tainted predecessor left in the object.
	handedOver bool
}

func (h history) exists() bool { return !h.state.Name.IsNull() }

// planWrite resolves the sources, and works out the whole content to write.
func (r *objectResource) planWrite(ctx context.Context, m *objectModel, d *declaration, h history) (publish.Write, error) {
	sourced, err := r.resolve(ctx, m, d)
	if err != nil {
		return publish.Write{}, err
	}
	// An outside edit can leave something invalid in the state, which the write repairs.
	before, invalid := h.state.declared()
	write, err := d.Plan(sourced, publish.History{Declared: before.Declaration, Ledger: h.ledger, Live: h.live})
	if err != nil {
		return write, err
	}
	write.Changes = write.Changes || invalid != nil || !h.exists()
	for _, key := range write.Ledger.Literal {
		if key == d.Key && m.Values.Equal(withheldDocument) || slices.Contains(write.Binary, key) {
			return write, fmt.Errorf("the key %q is set to %s, which only stands for the cluster's content in the state. Give the content itself",
				key, publish.Withheld)
		}
	}
	if !h.exists() {
		return write, nil
	}
	return write, checkGrant(m, write.Owner, h.live)
}

// checkGrant refuses to overwrite the grant of another configuration that shares the object.
func checkGrant(m *objectModel, owner publish.Owner, live kube.Object) error {
	ours := m.projects()
	theirs := grantedProjects(&live)
	unknown := slices.Contains(ours, "")
	leftToOthers := len(ours) == 0 && !m.Shared.ValueBool()
	if leftToOthers || unknown || owner.OtherEntries > 0 || slices.Equal(ours, theirs) || !owner.SharesAnnotation(argocd.ProjectsAnnotation) {
		return nil
	}
	return fmt.Errorf("another configuration shares %s and grants it to %s, but argocd_projects here is %s. A grant covers the whole object, "+
		"so set argocd_projects in one of them only. If the other is gone, remove the annotation %s from the object",
		live.ID, strings.Join(theirs, ", "), strings.Join(ours, ", "), argocd.ProjectsAnnotation)
}

// object is what a write sends.
func (r *objectResource) object(m *objectModel, write publish.Write) (*kube.Object, error) {
	labels, annotations, err := metadata(m.Labels, m.Annotations)
	if err != nil {
		return nil, err
	}
	o := &kube.Object{
		ID: r.id(m), Type: m.Type.ValueString(), Labels: labels, Annotations: annotations,
		Data: write.Data, BinaryKeys: write.Binary, Manager: write.Owner.Manager,
	}
	setEntry(o, write.Owner, publish.Entry{Keys: write.Keys(), Projects: m.projects(), AllowOverridden: sortedTexts(m.AllowOverridden)}, m.Shared.ValueBool())
	return o, o.CheckSize()
}

func (r *objectResource) resolve(ctx context.Context, m *objectModel, d *declaration) (publish.Content, error) {
	if !d.Sourced || d.sourcesPartial {
		return publish.Content{Partial: d.sourcesPartial}, nil
	}
	resolved, err := r.pipeline.Resolver.Resolve(ctx, d.sources)
	if errors.Is(err, errUnknown) {
		return publish.Content{Partial: true}, nil
	}
	if err != nil {
		return publish.Content{}, err
	}
	d.warnings = append(d.warnings, resolved.AllWarnings()...)
	text, err := values.Encode(resolved.Tree())
	return m.documentContent(document{set: true, text: text}), err
}
