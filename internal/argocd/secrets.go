package argocd

import (
	"slices"
	"strings"
)

// MayRenderSecrets reports whether a plugin or helm-secrets renders the Application, or did so in a sync that it remembers.
// Its live objects may then hold a secret, which the API server quotes when it refuses a change.
func (a *Application) MayRenderSecrets() bool {
	sources := slices.Clone(a.Sources())
	for _, past := range a.Status.History {
		sources = append(sources, past.List()...)
	}
	encrypted := func(file string) bool { return strings.HasPrefix(file, "secrets") && strings.Contains(file, "://") }
	return slices.ContainsFunc(sources, func(src Source) bool {
		return src.Plugin != nil || src.Helm != nil && slices.ContainsFunc(src.Helm.ValueFiles, encrypted)
	})
}

// HasSecretSpec reports whether an Application descends from one that may render secrets, and so may have one in its very spec. s may be nil.
func (s *Survey) HasSecretSpec(app *Application) bool {
	if s == nil {
		return false
	}
	s.findSecretSpecs.Do(func() {
		s.secretSpecs = map[string]bool{}
		var children []*Application
		for _, parent := range s.Apps {
			if parent.MayRenderSecrets() {
				children = append(children, s.Children(parent).Apps...)
			}
		}
		for _, node := range Walk(children, 1, func(n *Node[*Application]) []*Application { return s.Children(n.App).Apps }) {
			s.secretSpecs[node.App.Key()] = true
		}
	})
	return s.secretSpecs[app.Key()]
}
