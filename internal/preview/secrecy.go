package preview

import (
	"context"
	"slices"
	"strings"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/redact"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/preview/diff"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// secrecy says what must not show of a child. Its own preview takes its spec for public, but its parent made that of values.
type secrecy struct {
	// secret is set if the spec derives from a secret. Only the effect is shown then.
	secret bool
	// isPrivate reports whether a text in the spec may derive from a value that is not to be shown.
	isPrivate func(string) bool
	// private are such texts, and anonymous is set if the names of objects derive from one.
	private   []string
	anonymous bool
}

// secrecyOfChildren finds the children that come out otherwise in a render without the secrets.
func (r *redactor) secrecyOfChildren(ctx context.Context, inherited secrecy) func(diff.ID) secrecy {
	inherited.secret = inherited.secret || r.isSensitive(slices.Concat(namingOf(r.next.app), originOf(r.next.app))...)
	inherited.isPrivate = func(text string) bool { return r.private(ctx, []string{text})[text] }
	tainted := map[diff.ID]bool{}
	var witnesses []*maskedSource
	hasSecrets := r.Disclosure != nil && r.secret
	for _, s := range r.sources {
		witness := *s
		// Without a Disclosure all that changes is masked, but only secret sources count here.
		if r.Disclosure == nil {
			witness.masked = values.Without(s.Values.Masked(), func(key string, _ any) bool { return r.privateKeys[key] })
		}
		witnesses = append(witnesses, &witness)
		hasSecrets = hasSecrets || s.Values.Secret
	}
	check := func(documents []string, namespace string, witnesses []*maskedSource) {
		masked := r.renderMasked(ctx, witnesses...)
		renders := diff.Renders{Old: documents, OldAgain: documents, New: masked, NewAgain: masked, OldNamespace: namespace, NewNamespace: namespace}
		for _, change := range diff.Compare(renders, r.cluster.ClusterScoped) {
			tainted[change.ID] = true
		}
	}
	if hasSecrets {
		check(r.renders.New, r.renders.NewNamespace, witnesses[:len(r.next.inputs)])
		check(r.renders.Old, r.renders.OldNamespace, witnesses[len(r.next.inputs):])
	}
	return func(child diff.ID) secrecy {
		s := inherited
		s.secret = s.secret || tainted[child]
		return s
	}
}

func (p *Previewer) isSensitive(texts ...string) bool {
	return p.Disclosure != nil && slices.ContainsFunc(texts, func(text string) bool { return p.Disclosure.Sensitive.holds("", text) })
}

// namingOf lists what a render takes beside its values, and what the names of its objects derive from.
func namingOf(app *argocd.Application) []string {
	texts := []string{app.Name, app.Spec.Destination.Namespace}
	for _, src := range app.Sources() {
		if src.Helm != nil {
			texts = append(texts, src.Helm.ReleaseName, src.Helm.Namespace)
		}
	}
	return texts
}

// originOf lists what a message about the sources may quote.
func originOf(app *argocd.Application) []string {
	texts := []string{app.Spec.Project}
	for _, src := range app.Sources() {
		texts = append(texts, src.RepoURL, src.Chart, src.Path, src.TargetRevision)
		if src.Helm != nil {
			texts = append(texts, src.Helm.ValueFiles...)
		}
	}
	return texts
}

// forChild adds what is private in a child's new spec. What the live child already has is not.
func (s secrecy) forChild(live, next *argocd.Application) secrecy {
	known := []string{""}
	if live != nil {
		known = slices.Concat(known, namingOf(live), originOf(live))
	}
	suspect := s.secret || s.anonymous
	for _, text := range slices.Concat(namingOf(next), originOf(next)) {
		if !slices.Contains(known, text) && (suspect || s.isPrivate(text)) {
			s.private = append(slices.Clip(s.private), text)
			s.anonymous = s.anonymous || slices.Contains(namingOf(next), text)
		}
	}
	return s
}

// hide cleans the outcome of a child.
func (s secrecy) hide(o *Outcome) {
	if namespace, name, _ := strings.Cut(o.App, "/"); slices.Contains(s.private, name) {
		o.shownAs = namespace + "/" + values.Hidden
	}
	for i, note := range o.Notes {
		o.Notes[i] = mapForeign(note, func(_, text string) string { return redact.Hide(text, s.private) })
	}
	for i := range o.Objects {
		if s.anonymous {
			o.Objects[i].Namespace = values.Hidden
			o.Objects[i].Name = values.Hidden
		}
	}
	if s.secret {
		o.Notes = []string{o.Summary() + "; the details are hidden, since its spec derives from a secret"}
		o.Objects = nil
		o.Assumed = nil
	}
}
