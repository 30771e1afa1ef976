package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/source"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// content is keys of an object. If partial, some of them are not known yet.
type content struct {
	data    map[string][]byte
	partial bool
}

func documentContent(key types.String, d document) content {
	c := content{data: map[string][]byte{}, partial: d.partial || d.set && key.IsUnknown()}
	if d.text != nil && !key.IsUnknown() {
		c.data[cmp.Or(key.ValueString(), source.DefaultKey)] = d.text
	}
	return c
}

func flatContent(name string, m types.Map) (content, error) {
	elements, partial, err := stringMap(name, m)
	c := content{data: map[string][]byte{}, partial: partial}
	for key, text := range elements {
		c.data[key] = []byte(text)
	}
	return c, err
}

func join(parts ...content) (content, error) {
	all := content{data: map[string][]byte{}}
	for _, part := range parts {
		for key, text := range part.data {
			if _, taken := all.data[key]; taken {
				return all, fmt.Errorf("the key %q is set twice; the values, data and data_wo need keys of their own", key)
			}
			all.data[key] = text
		}
		all.partial = all.partial || part.partial
	}
	return all, kube.CheckData(all.data)
}

func (c content) keys() []string { return slices.Sorted(maps.Keys(c.data)) }

// declared is an object's content by where it comes from.
type declared struct {
	// stored is values and data, which the state holds.
	stored           content
	valuesWO, dataWO content
	sources          []source.Source
	// sourced is set if the values come from values_sources, which can be resolved unless sourcesPartial.
	sourced, sourcesPartial bool
	// inexact warns of integers that lose digits. Resolving the sources adds to it.
	inexact []string
}

// declared reads and checks the content, as far as that needs no I/O.
func (m *objectModel) declared() (*declared, error) {
	stored, storedErr := newDocument("values", m.Values)
	writeOnly, writeOnlyErr := newDocument("values_wo", m.ValuesWO)
	data, dataErr := flatContent("data", m.Data)
	dataWO, dataWOErr := flatContent("data_wo", m.DataWO)
	sources, sourcesPartial, sourcesErr := decodeSources(m.Sources)
	if err := cmp.Or(storedErr, writeOnlyErr, dataErr, dataWOErr, sourcesErr); err != nil {
		return nil, err
	}
	d := &declared{
		valuesWO: documentContent(m.Key, writeOnly), dataWO: dataWO,
		sources: sources, sourced: !m.Sources.IsNull() && !m.Sources.IsUnderlyingValueNull(), sourcesPartial: sourcesPartial,
	}
	ways := 0
	for _, used := range []bool{stored.text != nil, writeOnly.text != nil, len(sources) > 0} {
		if used {
			ways++
		}
	}
	if ways > 1 {
		return nil, errors.New("only one of values, values_wo and values_sources can be set")
	}
	for _, p := range slices.Concat(values.Inexact(stored.tree), values.Inexact(writeOnly.tree)) {
		d.inexact = append(d.inexact, fmt.Sprintf("The integer at %s is published whole, but loses digits in templates, where Helm makes it a float. Give it as a string.", p))
	}
	var err error
	if d.stored, err = join(documentContent(m.Key, stored), data); err == nil {
		_, err = join(d.stored, d.valuesWO, d.dataWO)
	}
	return d, err
}

// needsLive reports whether the state alone cannot tell what the object holds, or should.
func (m *objectModel) needsLive(d *declared) bool {
	for _, text := range d.stored.data {
		if string(text) == withheld {
			return true
		}
	}
	return d.sourced || d.valuesWO.partial || len(d.valuesWO.data) > 0 || !m.DataWO.IsNull() || !m.ValuesWORevision.IsNull() || !m.DataWORevision.IsNull()
}

// orLive puts the live content in the place of withheld. moved gives the old name of a renamed key.
func (c content) orLive(live kube.Object, moved map[string]string) content {
	c.data = maps.Clone(c.data)
	for key, text := range c.data {
		if string(text) != withheld {
			continue
		}
		var found bool
		if c.data[key], found = live.Data[cmp.Or(moved[key], key)]; !found {
			delete(c.data, key)
		}
	}
	return c
}

// history is what came before a write. All of it is empty for a new object.
type history struct {
	state  objectModel
	ledger ledger
	live   kube.Object
}

// desired is the whole content to write.
func (r *objectResource) desired(ctx context.Context, config *objectModel, d *declared, h history) (content, ledger, error) {
	key := cmp.Or(config.Key.ValueString(), source.DefaultKey)
	resolved, err := r.resolve(ctx, config, d)
	if err != nil {
		return content{}, ledger{}, err
	}
	moved := map[string]string{key: h.state.Key.ValueString()}
	valuesWO, valuesErr := pin("values_wo", d.valuesWO, config.ValuesWORevision, h.state.ValuesWORevision, moved, h.live)
	kept := map[string]string{}
	for _, k := range h.ledger.DataWO {
		kept[k] = k
	}
	dataWO, dataErr := pin("data_wo", d.dataWO, config.DataWORevision, h.state.DataWORevision, kept, h.live)
	all, err := join(d.stored.orLive(h.live, moved), resolved, valuesWO, dataWO)
	return all, ledger{Keys: all.keys(), DataWO: dataWO.keys()}, cmp.Or(valuesErr, dataErr, err)
}

func (r *objectResource) resolve(ctx context.Context, config *objectModel, d *declared) (content, error) {
	if !d.sourced || d.sourcesPartial {
		return content{partial: d.sourcesPartial}, nil
	}
	resolved, err := r.resolver.Resolve(ctx, d.sources)
	if errors.Is(err, errUnknown) {
		return content{partial: true}, nil
	} else if err != nil {
		return content{}, err
	}
	d.inexact = append(d.inexact, resolved.Warnings...)
	text, err := values.Encode(resolved.Tree())
	return documentContent(config.Key, document{set: true, text: text}), err
}

// pin keeps the live content while a revision number stands still. keys maps each
// pinned key to its name in the live object. A key that has gone there is written again.
func pin(name string, configured content, revision, prior types.Int64, keys map[string]string, live kube.Object) (content, error) {
	if revision.IsNull() || revision.IsUnknown() {
		configured.partial = configured.partial || revision.IsUnknown()
		return configured, nil
	}
	nothing := fmt.Errorf("%s_revision calls for a write, but %s has nothing to write", name, name)
	if !revision.Equal(prior) {
		if len(configured.data) == 0 && !configured.partial {
			return configured, nothing
		}
		return configured, nil
	}
	pinned := content{data: map[string][]byte{}}
	for key, liveKey := range keys {
		text, ok := live.Data[liveKey]
		if !ok {
			text, ok = configured.data[key]
		}
		switch {
		case ok:
			pinned.data[key] = text
		case configured.partial:
			pinned.partial = true
		default:
			return pinned, fmt.Errorf("the key %q is gone from the Secret, and %s does not have it. Supply it, or change %s_revision", key, name, name)
		}
	}
	return pinned, nil
}
