package preview

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/once"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/source"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// Change is a planned write of a ConfigMap or Secret, or its deletion.
type Change struct {
	ID kube.ID
	// Before and After have the data and the grants. They are nil where the object does not exist.
	Before, After *kube.Object
	Knowledge     Knowledge
	// Unread is why the new content is AfterUnknown, if that is this run's fault and not the plan's.
	Unread error
	// destroyed is set for a destroy, which is meant to take the content away.
	destroyed bool
}

// Knowledge says how much of a Change is known.
type Knowledge int

// The degrees of knowledge.
const (
	Known Knowledge = iota
	// WithPlaceholders is for new content in which placeholders stand for the unknown values.
	WithPlaceholders
	// AfterUnknown is for new content of which not even the shape is known. Only the grants in After count.
	AfterUnknown
	// BeforeUnknown is for a write of an earlier run, which has not been delivered. Before is then the same as After.
	BeforeUnknown
	// WriteOnly is for a write with a part that only the provider sees. The live content stands for that part.
	WriteOnly
)

func has(changes []Change, knowledge Knowledge) bool {
	return slices.ContainsFunc(changes, func(change Change) bool { return change.Knowledge == knowledge })
}

func allDestroyed(changes []Change) bool {
	return len(changes) > 0 && !slices.ContainsFunc(changes, func(c Change) bool { return !c.destroyed })
}

// unknownContent returns why the new content of one of the changes cannot be had, or nil.
func unknownContent(changes []Change) (err error) {
	for _, c := range changes {
		if c.Unread != nil {
			return fmt.Errorf("%s: %w", c.ID, c.Unread)
		} else if c.Knowledge == AfterUnknown {
			err = ErrNotKnownYet
		}
	}
	return err
}

func grantsOf(changes []Change) argocd.Granted {
	granted := argocd.Granted{}
	for _, c := range changes {
		granted[c.ID] = slices.Concat(granted[c.ID], projectsOf(c.Before), projectsOf(c.After))
	}
	return granted
}

func projectsOf(o *kube.Object) []string {
	if o == nil {
		return nil
	}
	return argocd.Projects(o)
}

// losesAccess reports whether the changes delete the object of a reference, or withdraw its grant.
func losesAccess(r argocd.Reference, changes []Change) bool {
	return slices.ContainsFunc(changes, func(c Change) bool {
		return c.ID == r.ID && argocd.Grants(projectsOf(c.Before), r.Project) && !argocd.Grants(projectsOf(c.After), r.Project)
	})
}

// snapshot reads each live object once, so that both sides see the same.
type snapshot struct {
	objects source.Reader
	read    once.Map[kube.ID, *kube.Object]
}

// unreadError is a failure to read a live object, which says nothing about a change.
type unreadError struct{ error }

func (e unreadError) Unwrap() error { return e.error }

func (s *snapshot) Get(ctx context.Context, id kube.ID) (*kube.Object, error) {
	object, err := s.read.Do(id, func() (*kube.Object, error) { return s.objects.Get(ctx, id) })
	if err != nil && !errors.Is(err, kube.ErrNotFound) {
		return nil, unreadError{err}
	}
	return object, err
}

// moment picks one side of a change.
type moment func(Change) *kube.Object

func before(c Change) *kube.Object { return c.Before }
func after(c Change) *kube.Object  { return c.After }

// resolver reads the objects as they will be after the changes.
func (p *Previewer) resolver(changes []Change) *source.Resolver {
	resolver := p.Loader.Pipeline.Resolver
	resolver.Objects = overlay{&snapshot{objects: resolver.Objects}, changes, after}
	return &resolver
}

// Resolve returns what sources will come to after the changes.
func (p *Previewer) Resolve(ctx context.Context, sources []source.Source, changes []Change) (values.Tree, error) {
	if err := unknownContent(changes); err != nil {
		return nil, err
	}
	resolved, err := p.resolver(changes).Resolve(ctx, sources)
	if err != nil {
		return nil, err
	}
	return resolved.Tree(), nil
}

// overlay reads the changed objects as they are at one moment, and all others live.
type overlay struct {
	live    *snapshot
	changes []Change
	at      moment
}

func (o overlay) Get(ctx context.Context, id kube.ID) (*kube.Object, error) {
	i := slices.IndexFunc(o.changes, func(c Change) bool { return c.ID == id })
	if i < 0 {
		return o.live.Get(ctx, id)
	}
	if object := o.at(o.changes[i]); object != nil {
		return object, nil
	}
	return nil, fmt.Errorf("%s %w", id, kube.ErrNotFound)
}
