package preview

import (
	"context"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/helm"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/patch"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/redact"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/preview/diff"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/render"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/reposerver"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/source"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// redactor hides the names and keys that may derive from a private value: one that a secret source sets, and one that changes
// or, with a Disclosure, that is marked.
type redactor struct {
	*comparison
	// public is what both sides hold beside their values.
	public redact.Inputs
	// sources are those of the new side, and then those of the old.
	sources []*maskedSource
	// privateKeys are the keys in the values that come, go or are secret, and that no chart has the words for.
	// The value says whether a secret source has the key.
	privateKeys map[string]bool
	// secret and unknown say what a Disclosure has found in the sources.
	secret, unknown bool
}

// maskedSource is a source with its values as they are, and as they may be shown.
type maskedSource struct {
	render.Input
	tree, masked values.Tree
	// secretParameters is set if one of its helm.parameters is sensitive. Argo CD and Helm rewrite those, so their text cannot be found again.
	secretParameters bool
}

func (c *comparison) newRedactor() *redactor {
	r := &redactor{comparison: c, privateKeys: map[string]bool{}}
	digests := map[string]bool{}
	for _, sides := range [][2]*side{{c.next, c.old}, {c.old, c.next}} {
		for i, in := range sides[0].inputs {
			s := &maskedSource{Input: *in, tree: in.Values.Tree()}
			if helm := sides[0].app.Sources()[sides[0].sources[i]].Helm; helm != nil {
				s.secretParameters = slices.ContainsFunc(helm.Parameters, func(p argocd.HelmParameter) bool { return r.isMarked("", p.Value) })
			}
			other := treeOf(sides[1], i)
			r.notePrivateKeys(s, other)
			s.masked = values.Map(s.tree, func(p values.Path, v any) any { return r.mask(s, p, v, values.At(other, p)) })
			s.Options.ExtraManifests = slices.DeleteFunc(slices.Clone(s.Options.ExtraManifests), func(text string) bool { return r.isMarked("", text) })
			s.Options.Patches = slices.DeleteFunc(slices.Clone(s.Options.Patches), func(p patch.Patch) bool { return r.isMarked("", p.Text) })
			r.sources = append(r.sources, s)
			r.addPublic(&s.Input, !digests[in.Chart.Digest])
			digests[in.Chart.Digest] = true
		}
	}
	if len(r.privateKeys) > 0 {
		r.secret = true
		unknown := r.public.MaybeSecret(slices.Collect(maps.Keys(r.privateKeys)))
		maps.DeleteFunc(r.privateKeys, func(key string, _ bool) bool { return !unknown[key] })
	}
	for _, s := range r.sources {
		s.masked = values.Without(s.masked, func(key string, _ any) bool {
			_, private := r.privateKeys[key]
			return private
		})
	}
	return r
}

func (r *redactor) addPublic(in *render.Input, withFiles bool) {
	if withFiles {
		r.public.Files = append(r.public.Files, in.Chart.Files...)
	}
	r.public.ChartName += " " + in.Chart.Name
	r.public.ReleaseName += " " + in.Options.ReleaseName
	r.public.Namespace += " " + in.Options.Namespace + " " + r.next.app.Spec.Destination.Namespace
	r.public.Public = append(r.public.Public, in.Options.ExtraManifests...)
	for _, p := range in.Options.Patches {
		r.public.Public = append(r.public.Public, p.Text)
	}
}

// notePrivateKeys takes the values of the other side.
func (r *redactor) notePrivateKeys(s *maskedSource, other values.Tree) {
	values.Walk(s.tree, func(p values.Path, _ any) {
		if len(p) == 0 || p[len(p)-1].IsIndex {
			return
		}
		key := p.LastKey()
		secret := s.isSecret(p) || r.Disclosure != nil && r.Disclosure.Sensitive.holdsKey(key)
		if secret || r.Disclosure == nil && !values.Has(other, p) {
			r.privateKeys[key] = r.privateKeys[key] || secret
		}
	})
}

// mask gives a placeholder for v, the value at p, if it is private. other is the other side's value there.
func (r *redactor) mask(s *maskedSource, p values.Path, v, other any) any {
	if v == nil {
		return nil
	}
	flag, isFlag := v.(bool)
	r.secret = r.secret || s.isSecret(p)
	switch private := s.isSecret(p) || r.isMarked(p.LastKey(), v) || r.Disclosure == nil && other != v; {
	case !private || v == "" || isFlag && r.Disclosure == nil:
		return v
	case isFlag:
		return !flag
	case v == json.Number("1"):
		return json.Number("2")
	case values.Kind(v) == "a number":
		return json.Number("1")
	default:
		return values.Hidden
	}
}

// isMarked also notes what it has found.
func (r *redactor) isMarked(key string, v any) bool {
	secret := r.Disclosure != nil && r.Disclosure.Sensitive.holds(key, v)
	unknown := r.Disclosure != nil && r.placeholders && r.Disclosure.Unknown.holds(key, v)
	r.secret = r.secret || secret
	r.unknown = r.unknown || unknown
	return secret || unknown
}

func (s *maskedSource) isSecret(p values.Path) bool {
	origin := s.Values.OriginOf(p)
	return origin.Secret || s.secretParameters && isParameter(origin)
}

func isParameter(origin *values.Origin) bool {
	return strings.HasPrefix(origin.Name, "helm.parameters")
}

// These match our own words in a note. They hold no key, and hiding one of them would give away the key that equals it.
var (
	ownWords = regexp.MustCompile(`^[^:]*(: |$)(under Helm [^:]*: )?(sources\[\d+\]: )?(chart \S+: )?|` +
		`(?m)^Note: | \(set by .*| \(this message is from .*|[^:\n]*; details are withheld .*|` +
		regexp.QuoteMeta(helm.CalledFail) + `|` + ErrNotKnownYet.Error() + `|` + reposerver.ErrNotAChart.Error() + `|` + noAppProject + `.*`)
	// ownSchemaWords are for a note that has the schema's heading.
	ownSchemaWords = regexp.MustCompile(ownWords.String() + `|` + schemaHeading + `|: (must|is not allowed|fits none of)[^"(;\n]*`)
)

const schemaHeading = "the values do not meet the chart's schema"

// hideKeys cleans an error or a finding. Those hold no value, but they do name keys. A key that the chart
// does not know or does not allow is the very thing to report, so there it is hidden only if it is secret.
func (r *redactor) hideKeys(note string) string {
	return mapForeign(note, func(after, text string) string {
		reported := after == "lint: " || after == "Note: " || strings.HasPrefix(after, ": must not have ")
		line, _, _ := strings.Cut(text, "\n")
		return r.withoutKeys(line, reported) + r.withoutKeys(text[len(line):], false)
	})
}

// mapForeign replaces each text in a note that is not ours. clean also gets the words of ours that it comes after.
func mapForeign(note string, clean func(after, text string) string) string {
	own := ownWords
	if strings.Contains(note, schemaHeading) {
		own = ownSchemaWords
	}
	// The first match is at the start, so each other part follows one.
	others := own.Split(note, -1)[1:]
	var cleaned strings.Builder
	for i, words := range own.FindAllString(note, -1) {
		cleaned.WriteString(words + clean(words, others[i]))
	}
	return cleaned.String()
}

func (r *redactor) withoutKeys(text string, onlySecret bool) string {
	var forms []string
	for key, secret := range r.privateKeys {
		// A key that is this short is no sensitive value.
		if secret || !onlySecret && len(key) >= minPrivateKey {
			quoted := strconv.Quote(key)
			forms = append(forms, key, values.Path{values.Key(key)}.String(), quoted[1:len(quoted)-1])
		}
	}
	return redact.Hide(text, forms)
}

const minPrivateKey = 4

// hide replaces in changes each name and key that is not shown to be public.
func (r *redactor) hide(ctx context.Context, changes []diff.Change) {
	if r.Disclosure != nil && len(changes) > 0 {
		r.conceal(ctx, changes)
	}
	var places []*string
	for i := range changes {
		c := &changes[i]
		c.Before = nil
		c.After = nil
		if c.Action == diff.Renamed {
			c.Name = values.Hidden
		}
		places = append(places, &c.Namespace, &c.Name)
		if !r.isPublicKind(c.ID) {
			places = append(places, &c.Group, &c.Kind)
		}
		for _, field := range slices.Concat(c.Changed, c.Generated) {
			for step := range field.Path {
				places = append(places, &field.Path[step].Key)
			}
		}
	}
	names := map[string]bool{}
	for _, place := range places {
		names[*place] = true
	}
	delete(names, values.Hidden)
	hidden := r.private(ctx, slices.Collect(maps.Keys(names)))
	for _, place := range places {
		if hidden[*place] {
			*place = values.Hidden
		}
	}
}

// isPublicKind is false only for a word that a template may have made of a value: no kind of the cluster, and none of a published manifest.
func (r *redactor) isPublicKind(id diff.ID) bool {
	served := slices.ContainsFunc(r.cluster.APIVersions, func(api string) bool {
		return strings.HasPrefix(api, id.Group) && strings.HasSuffix(api, "/"+id.Kind)
	})
	templated := slices.ContainsFunc(r.sources, func(s *maskedSource) bool { return s.Chart.Digest != reposerver.ManifestsChart.Digest })
	return served || !templated && (r.Disclosure == nil || !r.Disclosure.Sensitive.holds("", id.Kind))
}

// private picks from names. Most consist of public words; the rest are cleared if a render without the private values gives them too.
func (r *redactor) private(ctx context.Context, names []string) map[string]bool {
	if len(names) == 0 || r.Disclosure != nil && !r.secret {
		return nil
	}
	inputs := r.public
	inputs.Values = values.Tree{}
	inputs.Masked = values.Tree{}
	for i, s := range r.sources {
		// The key has no word in it, since a key's words count as public.
		key := strings.Repeat("-", i)
		inputs.Values[key] = s.tree
		inputs.Masked[key] = s.masked
	}
	maybeSecret := inputs.MaybeSecret(names)
	hidden := map[string]bool{}
	for name := range maybeSecret {
		if _, isKey := r.privateKeys[name]; isKey {
			hidden[name] = true
			delete(maybeSecret, name)
		}
	}
	for _, s := range r.sources {
		if len(maybeSecret) == 0 {
			break
		}
		for name := range diff.Names(r.renderMasked(ctx, s), maybeSecret) {
			delete(maybeSecret, name)
		}
	}
	maps.Copy(hidden, maybeSecret)
	return hidden
}

// renderMasked returns nothing if the placeholders break the chart, and then the names in question stay hidden.
func (r *redactor) renderMasked(ctx context.Context, sources ...*maskedSource) (documents []string) {
	for _, s := range sources {
		in := render.Input{Options: s.Options, Chart: s.Chart, Values: &source.Result{}, Integers: s.Integers}
		in.Values.Add(&values.Origin{}, s.masked)
		in.Options.HideValues = false
		if out, err := r.render(ctx, in, maskedRound, manifestsOnly); err == nil {
			documents = append(documents, out.documents...)
		}
	}
	return documents
}
