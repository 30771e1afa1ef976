package reposerver

import (
	"cmp"
	"context"
	"slices"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/fetch/memfs"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/decrypt"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/render"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/source"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// ValuesWithoutFetching merges those values of a source that stand in the cluster: published objects, and what the
// Application itself holds. It skips what it would have to fetch or decrypt, and objects that it cannot read.
// The result is empty if the rest is invalid.
func ValuesWithoutFetching(ctx context.Context, scope argocd.Scope, objects source.Reader, app *argocd.Application, index int) *values.Stack {
	loader := Loader{Scope: scope, Pipeline: render.Pipeline{Resolver: source.Resolver{Objects: objects, Namespace: scope.ValuesNamespace}}}
	s := &appSource{Loader: loader, Source: app.Sources()[index], app: app, index: index, repo: unfetched(), references: map[string]*repository{}}
	in := &render.Input{Values: &source.Result{}}
	var err error
	if s.UsesPlugin() {
		in.Values, err = s.resolveWithoutFetching(ctx)
	} else {
		s.Helm = cmp.Or(s.Helm, &argocd.Helm{})
		err = s.mergeValues(ctx, in)
	}
	if err != nil {
		return &values.Stack{}
	}
	return &in.Values.Stack
}

// skipsUnread reports whether a file that cannot be read is left out, as in ValuesWithoutFetching.
func (l Loader) skipsUnread() bool { return l.Fetcher == nil }

// unfetched stands for a repository of which no file is known.
func unfetched() *repository { return &repository{files: memfs.New()} }

func (s *appSource) resolveWithoutFetching(ctx context.Context) (*source.Result, error) {
	sources, err := s.Scope.ValuesSources(s.app, s.Source)
	if err != nil {
		return nil, err
	}
	resolver := s.Pipeline.Resolver
	return resolver.Resolve(ctx, slices.DeleteFunc(sources, func(entry source.Source) bool {
		var err error
		if object := entry.Object(); object != nil {
			_, err = resolver.Objects.Get(ctx, object.ID(resolver.Namespace))
		}
		return err != nil || entry.IsFile() || entry.Decrypt != decrypt.FormatNone
	}))
}
