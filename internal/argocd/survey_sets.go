package argocd

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/once"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/protocol"
)

// concurrentReads bounds the requests for single ApplicationSets.
const concurrentReads = 8

// SetConsumer is an ApplicationSet that a change to some objects concerns.
type SetConsumer struct {
	Set *ApplicationSet
	// References are those that name one of the objects.
	References []Reference
}

// setReader reads ApplicationSets only when they are asked for, and each once.
type setReader struct {
	client *kube.Client
	lists  once.Map[string, map[string]*ApplicationSet]
	gets   once.Map[string, *ApplicationSet]
	record once.Map[string, *protocol.Record]
}

// list returns the sets of a namespace by key. An account need not be allowed that.
func (r *setReader) list(ctx context.Context, namespace string) (map[string]*ApplicationSet, error) {
	return r.lists.Do(namespace, func() (map[string]*ApplicationSet, error) {
		sets := map[string]*ApplicationSet{}
		_, err := kube.List(ctx, r.client, kube.Target{Resource: ApplicationSets, Namespace: namespace}, func(set *ApplicationSet) { sets[set.Key()] = set })
		return sets, err
	})
}

// Set returns the ApplicationSet with this namespace/name, or nil if there is none.
func (s *Survey) Set(ctx context.Context, key string) (*ApplicationSet, error) {
	if s.sets == nil {
		return s.KnownSets[key], nil
	}
	namespace, name, _ := strings.Cut(key, "/")
	if listed, err := s.sets.list(ctx, namespace); err == nil {
		return listed[key], nil
	}
	return s.sets.gets.Do(key, func() (*ApplicationSet, error) {
		set := &ApplicationSet{}
		switch err := s.sets.client.Read(ctx, kube.Target{Resource: ApplicationSets, Namespace: namespace, Name: name}, set); {
		case errors.Is(err, kube.ErrNotFound), errors.Is(err, kube.ErrNoResource):
			return nil, nil
		case err != nil:
			return nil, fmt.Errorf("reading the ApplicationSet %s: %w", key, withRule(err, namespace, ApplicationSets.Resource, "get"))
		default:
			return set, nil
		}
	})
}

// SetsOf returns, by name, the ApplicationSets that name one of the objects in a project that is granted it.
// Beside an error it returns those that it could read. One that is being deleted generates nothing, and is left out.
func (s *Survey) SetsOf(ctx context.Context, objects Granted) ([]SetConsumer, error) {
	candidates := s.setCandidates(ctx, objects)
	keys := slices.Sorted(maps.Keys(candidates))
	consumers := make([]SetConsumer, len(keys))
	var group errgroup.Group
	group.SetLimit(concurrentReads)
	for i, key := range keys {
		group.Go(func() error {
			set, err := s.Set(ctx, key)
			if set != nil && set.DeletionTimestamp == nil {
				granted := slices.DeleteFunc(s.SetReferences(set), func(r Reference) bool { return !Grants(objects[r.ID], r.Project) })
				consumers[i] = SetConsumer{set, granted}
			}
			// Without the server's address, a set that reads it may look like any other.
			if set != nil && !errors.Is(s.ServerErr, protocol.ErrNoServer) {
				err = s.ServerErr
			}
			if errors.Is(err, kube.ErrForbidden) && !candidates[key] {
				return nil
			}
			return err
		})
	}
	err := group.Wait()
	return slices.DeleteFunc(consumers, func(c SetConsumer) bool { return len(c.References) == 0 }), err
}

// NoSetReads reports whether a list of the ApplicationSets, in scope or watched by the server, proves that none reads one of the objects.
// That costs far less than a Survey, which lists the Applications.
func (s Scope) NoSetReads(ctx context.Context, client *kube.Client, objects Granted) bool {
	server, err := protocol.ReadServer(ctx, client, s.ValuesNamespace)
	if err != nil {
		return false
	}
	s.ServerURL = server.URL
	s.ApplicationNamespaces = slices.Concat(s.ApplicationNamespaces, server.ApplicationNamespaces)
	survey := &Survey{Scope: s, KnownSets: map[string]*ApplicationSet{}}
	for _, t := range s.Targets() {
		listed, err := (&setReader{client: client}).list(ctx, t.Namespace)
		if err != nil {
			return false
		}
		maps.Copy(survey.KnownSets, listed)
	}
	consumers, err := survey.SetsOf(ctx, objects)
	return err == nil && len(consumers) == 0
}

// setCandidates holds the sets that may read one of the objects, with true for those of which the server says so.
func (s *Survey) setCandidates(ctx context.Context, objects Granted) map[string]bool {
	candidates := map[string]bool{}
	servable := func(id kube.ID) bool {
		return id.Kind == kube.ConfigMap && id.Namespace == s.ValuesNamespace && len(objects[id]) > 0
	}
	if !slices.ContainsFunc(slices.Collect(maps.Keys(objects)), servable) || errors.Is(s.AppsErr, kube.ErrNoResource) {
		return candidates
	}
	for key := range s.KnownSets {
		candidates[key] = false
	}
	if s.sets == nil {
		return candidates
	}
	for _, app := range s.Apps {
		if key := app.SetKey(); key != "" {
			candidates[key] = false
		}
	}
	for _, t := range s.namedTargets() {
		listed, _ := s.sets.list(ctx, t.Namespace)
		for key := range listed {
			candidates[key] = false
		}
	}
	// Without the record, a set that has no Application yet may go unseen. It has none to lose.
	record, err := s.sets.record.Do("", func() (*protocol.Record, error) { return protocol.ReadRecord(ctx, s.sets.client, s.ValuesNamespace) })
	for id := range objects {
		if err == nil && servable(id) {
			for _, key := range record.Sets[protocol.RecordKey(id)] {
				candidates[key] = true
			}
		}
	}
	return candidates
}
