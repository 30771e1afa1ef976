package argocd

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/protocol"
)

// Survey is what one look at a cluster tells of who consumes what. A part that could not be read is empty, beside its error.
type Survey struct {
	// Scope has the URL of the Server.
	Scope
	Apps     []*Application
	Projects AppProjectList
	Server   *protocol.Server
	// KnownSets holds, by key, the ApplicationSets of a survey that was not read from a cluster.
	KnownSets map[string]*ApplicationSet

	AppsErr, ProjectsErr, ServerErr error
	// record is nil unless the server watches further namespaces.
	record *protocol.Record
	sets   *setReader

	index      sync.Once
	readers    map[kube.ID][]Consumer
	references map[*Application][]Reference
	byKey      map[string]*Application
	generated  map[string][]*Application

	findSecretSpecs sync.Once
	secretSpecs     map[string]bool
}

// Survey reads the server's Lease, the Applications in scope and the AppProjects. It reads ApplicationSets once they are asked for.
func (s Scope) Survey(ctx context.Context, client *kube.Client) *Survey {
	survey := &Survey{Scope: s, sets: &setReader{client: client}}
	survey.Server, survey.ServerErr = protocol.ReadServer(ctx, client, s.ValuesNamespace)
	if survey.Server != nil {
		survey.ServerURL = survey.Server.URL
	}
	if survey.Server != nil && len(survey.Server.ApplicationNamespaces) > 1 {
		survey.record, _ = protocol.ReadRecord(ctx, client, s.ValuesNamespace)
	}
	survey.Apps, survey.AppsErr = s.List(ctx, client)
	if len(survey.Apps) > 0 {
		survey.Projects, survey.ProjectsErr = s.AppProjects(ctx, client)
	}
	return survey
}

// withProjects copies the survey, but for its AppProjects.
func (s *Survey) withProjects(projects AppProjectList) *Survey {
	return &Survey{
		Scope: s.Scope, Apps: s.Apps, Projects: projects, Server: s.Server, KnownSets: s.KnownSets,
		AppsErr: s.AppsErr, ProjectsErr: s.ProjectsErr, ServerErr: s.ServerErr, record: s.record, sets: s.sets,
	}
}

// Missed returns why the survey may lack consumers of an object, or nil.
func (s *Survey) Missed(id kube.ID) error {
	if s.AppsErr != nil && !errors.Is(s.AppsErr, kube.ErrNoResource) {
		return s.AppsErr
	}
	if s.record == nil || id.Namespace != s.ValuesNamespace {
		return nil
	}
	if missed := slices.DeleteFunc(slices.Clone(s.record.Elsewhere[protocol.RecordKey(id)]), s.Covers); len(missed) > 0 {
		return fmt.Errorf("the server knows of consumers in %s. Add that to the namespaces of Applications", Abridge(missed))
	}
	return nil
}

// Granted maps each object of interest to the projects that may read it, before or after a change.
type Granted map[kube.ID][]string

// Consumer is an Application that a change to some objects concerns.
type Consumer struct {
	App *Application
	// References are those that name one of the objects.
	References []Reference
	Admission  Admission
}

// Readers holds, for each object, all the Applications that name it, whether or not they may read it.
func (s *Survey) Readers() map[kube.ID][]Consumer {
	s.index.Do(func() {
		s.readers = map[kube.ID][]Consumer{}
		s.references = map[*Application][]Reference{}
		s.byKey = map[string]*Application{}
		s.generated = map[string][]*Application{}
		for _, app := range s.Apps {
			s.byKey[app.Key()] = app
			s.generated[app.SetKey()] = append(s.generated[app.SetKey()], app)
			s.references[app] = s.References(app)
			named := map[kube.ID][]Reference{}
			for _, r := range s.references[app] {
				named[r.ID] = append(named[r.ID], r)
			}
			for id, references := range named {
				if app.Consumes() {
					s.readers[id] = append(s.readers[id], Consumer{App: app, References: references})
				}
			}
		}
	})
	return s.readers
}

// ReferencesOf is References for one of Apps, without parsing its sources again.
func (s *Survey) ReferencesOf(app *Application) []Reference {
	s.Readers()
	return s.references[app]
}

// App returns the one of Apps with this namespace/name, or nil.
func (s *Survey) App(key string) *Application {
	s.Readers()
	return s.byKey[key]
}

// GeneratedBy returns those of Apps that the ApplicationSet with this namespace/name owns, with those that are being deleted.
func (s *Survey) GeneratedBy(set string) []*Application {
	s.Readers()
	return slices.Clip(s.generated[set])
}

// ConsumersOf returns, by name, the Applications that name one of the objects in a project that is granted it, and that their AppProject does not refuse.
func (s *Survey) ConsumersOf(objects Granted) []Consumer {
	byKey := map[string]Consumer{}
	for id := range objects {
		for _, reader := range s.Readers()[id] {
			granted := objects.Consumed(reader.App, reader.References)
			if admission := s.Projects.Admit(reader.App); len(granted) > 0 && admission != Refused {
				byKey[reader.App.Key()] = Consumer{reader.App, append(byKey[reader.App.Key()].References, granted...), admission}
			}
		}
	}
	var consumers []Consumer
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		consumers = append(consumers, byKey[key])
	}
	return consumers
}
