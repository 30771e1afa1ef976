package report

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/preview"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/publish"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/source"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

const (
	configMapType   = "helmbridge_config_map"
	secretType      = "helmbridge_secret"
	applicationType = "helmbridge_application"
)

var kinds = map[string]kube.Kind{configMapType: kube.ConfigMap, secretType: kube.Secret, applicationType: "Application"}

// planObjects works out the changes. Removals come first, since another resource may take over the name.
func (b *builder) planObjects(ctx context.Context) error {
	for _, r := range b.resources {
		if r.Type != applicationType && r.before != nil && objectID(r, r.before) != objectID(r, r.after) {
			if err := b.write(ctx, r, r.before, nil); err != nil {
				return err
			}
		}
	}
	unwritten := slices.DeleteFunc(slices.Clone(b.resources), func(r *resource) bool {
		return r.Type == applicationType || r.after == nil || r.Change.Actions.NoOp()
	})
	for len(unwritten) > 0 {
		// A Secret comes after its sources. Among those that name each other, the first goes first.
		next := max(0, slices.IndexFunc(unwritten, func(r *resource) bool { return !slices.ContainsFunc(unwritten, r.reads) }))
		if err := b.write(ctx, unwritten[next], unwritten[next].after, unwritten[next].after); err != nil {
			return err
		}
		unwritten = slices.Delete(unwritten, next, next+1)
	}
	return nil
}

// reads reports whether the resource's sources hold the name of another.
func (r *resource) reads(other *resource) (found bool) {
	values.Walk(r.after["values_sources"], func(p values.Path, v any) {
		found = found || other != r && p.LastKey() == "name" && v == other.after["name"]
	})
	return found
}

// objectID names the object in a version of the resource's attributes.
func objectID(r *resource, attributes values.Tree) kube.ID {
	return kube.ID{Kind: kinds[r.Type], Namespace: values.TextAt(attributes, "namespace"), Name: values.TextAt(attributes, "name")}
}

// write applies a resource to the object that named names. Without after, it takes the resource out of that.
func (b *builder) write(ctx context.Context, r *resource, named, after values.Tree) error {
	id := objectID(r, named)
	exposed := firstMarked(r.Change.AfterSensitive, "values", "data", "binary_data")
	change, err := b.changeOf(ctx, id)
	if err != nil {
		return fmt.Errorf("%s: %s", r.Address, b.disclosure.Sensitive.Among(id.String()).Hide(err.Error()))
	}
	live := cmp.Or(change.Before, &kube.Object{})
	writer := writerOf(r, live, objectID(r, r.before) == id)
	writer.Entry = named["shared"] == true
	projects := values.Texts(after["argocd_projects"])
	if writer.Entry {
		writer.OtherProjects = b.grantOfEntries(id, live)
	}
	b.allowOverridden[id] = append(b.allowOverridden[id], values.Texts(after["allow_overridden"])...)
	if preview.HasUnknown(after["argocd_projects"]) {
		projects = append(projects, "")
	}
	b.private[id] = id.Kind == kube.Secret || exposed != ""
	// The cluster may hold other content than the state, in the places that are sensitive.
	liveValues, _ := values.Parse(live.Data[values.TextAt(named, "key")])
	b.markSensitive(r.Type, r.Change.BeforeSensitive, values.Tree{"values": liveValues})
	switch {
	case id.Name == "" || id.Namespace == "":
		b.Notes = append(b.Notes, r.Address+" is not rendered: its name is not known until the apply.")
	case after == nil:
		change.Remove(writer, r.after == nil)
	case after["revision"] == nil || after["revision"] == source.Unknown{} || objectID(r, r.before) != id:
		knowledge, err := b.fill(ctx, r, after, liveValues)
		if !errors.Is(err, preview.ErrNotKnownYet) {
			change.Unread = cmp.Or(change.Unread, err)
		}
		if knowledge == preview.AfterUnknown || knowledge == preview.WriteOnly {
			writer.Keys = nil
		}
		written := contentOf(after)
		for key, text := range written {
			if string(text) == publish.Withheld {
				written[key] = live.Data[key]
			}
		}
		change.Write(writer, written, projects, knowledge)
	}
	granted := len(projects) > 0 || change.After != nil && len(argocd.Projects(change.After)) > 0
	if after != nil && id.Kind == kube.ConfigMap && exposed != "" && granted {
		b.fail("%s has a sensitive value in %s, and the ConfigMap is granted to Argo CD, whose users can read it. Use a helmbridge_secret.", r.Address, exposed)
	}
	return nil
}

// grantOfEntries is what the entries of a shared object grant after the plan: those in it, and those of other states.
func (b *builder) grantOfEntries(id kube.ID, live *kube.Object) (projects []string) {
	others := publish.Entries(live)
	for _, r := range b.resources {
		if objectID(r, r.before) == id {
			keys := slices.Collect(maps.Keys(contentOf(r.before)))
			maps.DeleteFunc(others, func(_ string, e publish.Entry) bool { return publish.Overlap(e.Keys, keys) })
		}
		if objectID(r, r.after) == id {
			projects = append(projects, values.Texts(r.after["argocd_projects"])...)
		}
	}
	for _, entry := range others {
		projects = append(projects, entry.Projects...)
	}
	return projects
}

// writerOf finds a resource's part in an object, as the provider does from its private state, which no plan holds.
func writerOf(r *resource, live *kube.Object, hasWritten bool) preview.Writer {
	var w preview.Writer
	if hasWritten {
		w.Keys = slices.Collect(maps.Keys(contentOf(r.before)))
		w.Granted = r.before["argocd_projects"] != nil
	}
	// A state does not name the keys of write-only inputs and sources, so a sole writer has all that were applied.
	if appliers := live.Appliers(); hasWritten && len(appliers) == 1 && r.before["shared"] != true {
		for _, fields := range appliers {
			w.Keys = append(w.Keys, fields.Keys...)
		}
	}
	w.Owner = publish.OwnerOf(*live, publish.Ledger{Keys: w.Keys}, nil)
	return w
}

func (b *builder) get(ctx context.Context, id kube.ID) (*kube.Object, error) {
	return b.live.Do(id, func() (*kube.Object, error) { return b.Previewer.Cluster.Get(ctx, id) })
}

// changeOf returns the one change to an object, which begins as none.
func (b *builder) changeOf(ctx context.Context, id kube.ID) (*preview.Change, error) {
	if b.changes[id] != nil || id.Name == "" || id.Namespace == "" {
		return cmp.Or(b.changes[id], &preview.Change{}), nil
	}
	live, err := b.get(ctx, id)
	if err != nil && !errors.Is(err, kube.ErrNotFound) {
		return nil, err
	}
	b.changes[id] = new(preview.NewChange(id, live))
	return b.changes[id], nil
}

// fill puts placeholders and the content of sources into the attributes.
func (b *builder) fill(ctx context.Context, r *resource, after, old values.Tree) (preview.Knowledge, error) {
	knowledge := preview.Known
	if after["values_sources"] != nil {
		sources, placeholders, sourcesErr := preview.PlannedSources(after["values_sources"], old)
		mark(b.disclosure.Unknown, after, r.Change.AfterUnknown, true)
		changes, changesErr := b.changesTo(sources)
		if err := cmp.Or(sourcesErr, changesErr); err != nil {
			return preview.AfterUnknown, err
		}
		resolved, err := b.Previewer.Resolve(ctx, sources, changes)
		if err != nil {
			return preview.AfterUnknown, err
		}
		after["values"] = resolved
		if placeholders {
			knowledge = preview.WithPlaceholders
		}
	}
	for name, replaced := range map[string]any{"key": nil, "values": old, "data": nil, "binary_data": nil} {
		if after[name] == (source.Unknown{}) {
			return preview.AfterUnknown, nil
		}
		if preview.HasUnknown(after[name]) {
			after[name] = preview.FillUnknown(after[name], replaced)
			knowledge = preview.WithPlaceholders
		}
	}
	mark(b.disclosure.Unknown, after, r.Change.AfterUnknown, true)
	if given := r.config.Expressions; after != nil && cmp.Or(given["values_wo"], given["data_wo"], given["binary_data_wo"]) != nil {
		return preview.WriteOnly, nil
	}
	return knowledge, nil
}

// contentOf returns the keys that the attributes hold.
func contentOf(attributes values.Tree) map[string][]byte {
	content := map[string][]byte{}
	switch document := attributes["values"].(type) {
	case string:
		content[values.TextAt(attributes, "key")] = []byte(document)
	case values.Tree:
		content[values.TextAt(attributes, "key")], _ = values.Encode(document)
	}
	for _, name := range []string{"data", "binary_data"} {
		data, _ := attributes[name].(values.Tree)
		for key := range data {
			content[key] = []byte(values.TextAt(data, key))
			if decoded, err := base64.StdEncoding.DecodeString(values.TextAt(data, key)); err == nil && name == "binary_data" {
				content[key] = decoded
			}
		}
	}
	return content
}
