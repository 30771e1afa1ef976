package report

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/preview"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/reposerver"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

const manifestType = "kubernetes_manifest"

// foreignApplication returns the key of the Application that a resource of another provider writes, or "".
func (r *resource) foreignApplication() string {
	attributes := r.before
	if attributes == nil {
		attributes = r.after
	}
	var metadata any
	switch {
	case r.Type == manifestType && values.TextAt(attributes, "manifest", "kind") == "Application":
		metadata = values.At(attributes["manifest"], values.Path{values.Key("metadata")})
	case r.Type == "kubectl_manifest" && attributes["kind"] == "Application":
		metadata = attributes
	case r.Type == "argocd_application":
		metadata = values.At(attributes["metadata"], values.Path{values.Index(0)})
	default:
		return ""
	}
	return cmp.Or(values.TextAt(metadata, "namespace"), argocd.DefaultNamespace) + "/" + values.TextAt(metadata, "name")
}

// planForeignApplications plans the live Applications that another provider changes while the plan changes what they read.
func (b *builder) planForeignApplications(survey *argocd.Survey, changes []preview.Change) {
	for _, r := range b.foreign {
		key := r.foreignApplication()
		i := slices.IndexFunc(survey.Apps, func(app *argocd.Application) bool { return app.Key() == key })
		if i < 0 || r.Change.Actions.NoOp() || r.Change.Actions.Forget() {
			continue
		}
		live := survey.Apps[i]
		next, err := b.plannedManifest(r)
		read := preview.ChangesRead(changes, slices.Concat(survey.References(live), survey.References(next)))
		switch {
		case len(read) == 0:
		case err != nil:
			b.replace(survey, key, nil, fmt.Errorf("%s changes it too, and %w", r.Address, err))
		case r.after == nil || next.Key() != key:
			b.delete(survey, key, false)
		default:
			b.replace(survey, key, &preview.Edit{Old: live, Next: next, Changes: read}, nil)
		}
		// Only the values can be rendered without what is sensitive in them.
		eachMarked([]any{r.Change.BeforeSensitive, r.Change.AfterSensitive}, func(p values.Path) {
			if r.Type == manifestType && !inValues.MatchString(p.String()) {
				b.unnamed[key] = r.Address
			}
		})
	}
}

var inValues = regexp.MustCompile(`\.(helm\.values|helm\.parameters|plugin\.parameters|plugin\.env)`)

// plannedManifest returns the Application as the resource will write it. It is empty for a deletion, and beside an error.
func (b *builder) plannedManifest(r *resource) (*argocd.Application, error) {
	manifest, _ := r.after["manifest"].(values.Tree)
	twin := func(other *resource) bool { return other != r && other.foreignApplication() == r.foreignApplication() }
	switch {
	case slices.ContainsFunc(b.foreign, twin):
		return &argocd.Application{}, errors.New("the plan does not say whether in this cluster")
	case r.after != nil && r.Type != manifestType:
		return &argocd.Application{}, errors.New("of other providers' resources only " + manifestType + " is rendered")
	case r.after != nil && manifest == nil || preview.HasUnknown([]any{manifest["spec"]}):
		return &argocd.Application{}, preview.ErrNotKnownYet
	}
	metadata := values.Tree{"name": values.TextAt(manifest, "metadata", "name"), "namespace": values.TextAt(manifest, "metadata", "namespace")}
	return reposerver.DecodeApplication(values.Tree{"metadata": metadata, "spec": manifest["spec"]})
}
