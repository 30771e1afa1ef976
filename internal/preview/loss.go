package preview

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/verdict"
)

// Loss is an Application from which a change takes something that it reads.
type Loss struct {
	App string
	ID  kube.ID
	// GoesOn is set if it still renders, and so deploys without the values.
	GoesOn bool
	// Consequence says what happens to it.
	Consequence string
	// updatedByTerraform is set if Terraform writes the Application, whose own plan may stop reading the object.
	updatedByTerraform bool
	destroyed          bool
}

// unintended reports whether nothing in the plan shows that the loss is meant.
func (l Loss) unintended() bool { return !l.destroyed && !l.updatedByTerraform }

// TakesAway reports whether the change deletes the object, withdraws a grant or removes a key. It needs no look at the cluster.
func (c Change) TakesAway() bool {
	if len(projectsOf(c.Before)) == 0 {
		return false
	}
	return c.revokesGrant() || len(c.removedKeys()) > 0
}

func (c Change) revokesGrant() bool {
	return slices.ContainsFunc(projectsOf(c.Before), func(p string) bool { return !argocd.Grants(projectsOf(c.After), p) })
}

func (c Change) removedKeys() []string {
	var keys []string
	for key := range c.Before.Data {
		if _, kept := c.After.Data[key]; !kept && c.Knowledge != AfterUnknown {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

// Losses lists the consumers that lose something. It reads only the Applications, and renders nothing.
func (c Change) Losses(survey *argocd.Survey) []Loss {
	if !c.TakesAway() {
		return nil
	}
	var losses []Loss
	for _, consumer := range survey.ConsumersOf(argocd.Granted{c.ID: projectsOf(c.Before)}) {
		var worst Loss
		for _, r := range consumer.References {
			if loss := c.loss(r); loss.Consequence != "" && (worst.Consequence == "" || worst.GoesOn && !loss.GoesOn) {
				worst = loss
			}
		}
		if worst.Consequence != "" {
			if consumer.App.HasDeleteHooks() {
				worst.Consequence += ". Its delete hook needs that too, so delete the Application first"
			}
			worst.ID = c.ID
			worst.App = consumer.App.Key()
			worst.destroyed = c.destroyed
			worst.updatedByTerraform = consumer.References[0].UpdatedByTerraform
			losses = append(losses, worst)
		}
	}
	return losses
}

// DeletedWith returns the keys of an Application and, with its workloads, of the descendants that Argo CD deletes along with it.
func DeletedWith(survey *argocd.Survey, key string, withWorkloads bool) []string {
	keys := []string{key}
	if root := survey.App(key); root != nil && withWorkloads {
		deleted, _ := survey.Cascade(root)
		for _, app := range deleted {
			keys = append(keys, app.Key())
		}
	}
	return keys
}

// loss has no Consequence if the reference is not concerned.
func (c Change) loss(r argocd.Reference) Loss {
	setting := "optional"
	if r.Route == argocd.RouteGit {
		setting = "ignoreMissingValueFiles"
	}
	lack, renders := verdict.LackOf(r, c.After)
	loss := Loss{GoesOn: renders}
	what := "it"
	if lack == verdict.NoLack || lack == verdict.LacksKey {
		removed := c.removedKeys()
		i := slices.IndexFunc(removed, r.Reads)
		// A manifest that goes is the removal of an object, which the preview shows.
		if i < 0 || verdict.ReadsManifests(r) {
			return Loss{}
		}
		what = "the key " + removed[i]
	}
	switch {
	case renders && r.Optional:
		loss.Consequence = fmt.Sprintf("goes on without %s, through %s, and deploys without those values", what, setting)
	case renders:
		loss.Consequence = fmt.Sprintf("goes on without %s, since its pattern matches others, and deploys without those values", what)
	case r.Optional && r.Route == argocd.RouteGit:
		loss.Consequence = "stops rendering: " + setting + " forgives a missing file, but not a missing repository"
	case r.Optional:
		loss.Consequence = "stops rendering: " + setting + " forgives a missing object, but not a missing grant"
	default:
		loss.Consequence = "stops rendering without " + what
	}
	return loss
}

// describeLosses words the losses of a change. Those who go on come first, since nothing else will tell of them.
func (c Change) describeLosses(losses []Loss) (summary, detail string) {
	action := "loses a key that is used"
	switch {
	case c.After == nil:
		action = "will be deleted, but is still used"
	case c.revokesGrant():
		action = "loses a grant, but is still used"
	}
	lines := make([]string, len(losses))
	for i, loss := range slices.SortedStableFunc(slices.Values(losses), func(a, b Loss) int { return cmp.Compare(rank(a), rank(b)) }) {
		lines[i] = loss.App + " " + loss.Consequence
	}
	return fmt.Sprintf("%s %s by %s", c.ID, action, counted(len(losses), "Application")),
		"Unless they change too:\n  " + strings.Join(cut(lines, maxApplications), "\n  ")
}

func rank(loss Loss) int {
	if loss.GoesOn {
		return 0
	}
	return 1
}
