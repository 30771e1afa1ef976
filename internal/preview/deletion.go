package preview

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/appset"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
)

// DeletionAllowance says which Applications a write may make an ApplicationSet delete.
type DeletionAllowance struct {
	// DeleteApplications allows it for those that Keys generated before the write.
	DeleteApplications bool
	Keys               []string
}

// Deletions are what a write makes ApplicationSets delete.
type Deletions struct {
	Certain []*argocd.Application
	// Possible are all the Applications of a generator that we cannot evaluate. Only its set can tell which of them go.
	Possible []*argocd.Application
}

// ErrDeletionUndecided matches a refusal that another write of the same plan, or a value that is not known yet, may lift.
// A plan warns of it, and the write is refused.
var ErrDeletionUndecided = errors.New("it cannot be told yet whether Applications would be deleted")

type undecidedDeletion struct{ error }

func (undecidedDeletion) Is(target error) bool { return target == ErrDeletionUndecided }

// CheckDeletions refuses a write that would make an ApplicationSet delete a live Application, unless that is allowed, and returns those that will go.
// The survey must not be older than change.Before.
func (p *Previewer) CheckDeletions(ctx context.Context, survey *argocd.Survey, change Change, allowed DeletionAllowance) (Deletions, error) {
	consumers, err := survey.SetsOf(ctx, argocd.Granted{change.ID: projectsOf(change.After)})
	if err != nil {
		return Deletions{}, undecidedDeletion{fmt.Errorf("cannot tell whether the write would delete Applications: %w", err)}
	}
	var deletions Deletions
	for _, c := range consumers {
		check := &deletionCheck{survey: survey, set: c.Set, change: change, allowed: allowed}
		check.references = slices.DeleteFunc(c.References, func(r argocd.Reference) bool { return r.Pinned })
		if !c.Set.Deletes() || len(check.references) == 0 {
			continue
		}
		if change.Knowledge != AfterUnknown {
			check.was, check.is = p.evaluateSets(ctx, survey.Scope, c.Set, c.Set, []Change{change})
		}
		apps, err := check.judge()
		if err != nil && change.Knowledge != Known {
			err = undecidedDeletion{fmt.Errorf("some values are not known yet, so this is checked again before the write. As far as they are known: %w", err)}
		}
		if err != nil {
			return Deletions{}, err
		}
		deletions.Certain = append(deletions.Certain, apps...)
		if check.mayDeleteAny {
			deletions.Possible = append(deletions.Possible, survey.GeneratedBy(c.Set.Key())...)
		}
	}
	return deletions, nil
}

// deletionCheck judges one write for one ApplicationSet. It makes no request.
type deletionCheck struct {
	survey *argocd.Survey
	set    *argocd.ApplicationSet
	// references are those through which the set follows the object.
	references []argocd.Reference
	change     Change
	allowed    DeletionAllowance
	// was and is are what the set generates before and after the write.
	was, is appset.Result
	// mayDeleteAny is set once judgeByKeys has allowed a change that can delete some of the set's Applications.
	mayDeleteAny bool
}

const allowDeletion = "If that is meant, set delete_applications = true on the resource that holds the key. For a destroy, apply that first"

func (c *deletionCheck) judge() ([]*argocd.Application, error) {
	unlisted := c.survey.AppsErr != nil || !c.survey.Covers(c.set.Namespace)
	evaluated := c.change.Knowledge != AfterUnknown && !slices.ContainsFunc(c.references, func(r argocd.Reference) bool {
		return c.was.Unknown[r.Source] != "" || c.is.Unknown[r.Source] != ""
	})
	switch {
	case unlisted:
		return nil, c.judgeByKeys("they cannot be listed", "some of its Applications")
	case evaluated:
		return c.judgeByNames()
	}
	live := slices.DeleteFunc(slices.Clone(c.survey.GeneratedBy(c.set.Key())), isTerminating)
	if len(live) == 0 {
		return nil, nil
	}
	if err := c.judgeByKeys("helmbridge cannot evaluate its generator", "some of "+appKeys(live)); err != nil {
		return nil, err
	}
	// Of all that the set generated, one that reads a removed key by its name is that key's own.
	return nil, c.checkHooks(live, func(r argocd.Reference, key string) bool { return r.Key == key })
}

// refills reports whether the set cannot read the object before the write. It has then kept Applications whose keys may be lost.
func (c *deletionCheck) refills() bool {
	return slices.ContainsFunc(c.references, func(r argocd.Reference) bool { return !argocd.Grants(projectsOf(c.change.Before), r.Project) })
}

func (c *deletionCheck) refillError(apps string) error {
	return fmt.Errorf("%s cannot read %s at present, and after this write it could delete %s, which delete_applications does not allow. "+
		"To refill a lost object, set spec.syncPolicy.applicationsSync: create-update on the ApplicationSet, apply all entries, and remove that setting again",
		c.set, c.change.ID, apps)
}

func (c *deletionCheck) mayDelete(key string) bool {
	return c.allowed.DeleteApplications && slices.Contains(c.allowed.Keys, key)
}

// judgeByKeys counts each changed or removed key as a deletion, unless no name and no selector can depend on what changed.
func (c *deletionCheck) judgeByKeys(reason, apps string) error {
	if c.refills() {
		return c.refillError(apps)
	}
	for _, r := range c.references {
		generator := c.set.Spec.Generators[r.Source]
		old, next := argocd.ServedFiles(c.change.Before, r.Project), argocd.ServedFiles(c.change.After, r.Project)
		all := maps.Clone(old)
		maps.Copy(all, next)
		keys := slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(key string) bool { return !r.Reads(key) })
		for _, key := range keys {
			risky := !reflect.DeepEqual(old[key], next[key]) && c.set.Spec.MayLoseName(generator, old[key], next[key])
			if c.change.Knowledge == AfterUnknown {
				risky = slices.Contains(c.allowed.Keys, key)
			}
			if !risky {
				continue
			}
			// A new key of a merge is the writer's own, though not among its earlier ones.
			allowed := c.mayDelete(key) || old[key] == nil && c.allowed.DeleteApplications
			twin := func(other string) bool {
				return other != key && next[key] != nil && next[other] != nil && c.set.Spec.RepeatsNames(generator, next[key], next[other])
			}
			if i := slices.IndexFunc(keys, twin); i >= 0 {
				return fmt.Errorf("in %s, the keys %s and %s give two Applications the same name. It could delete %s", c.set, key, keys[i], apps)
			} else if !allowed {
				return fmt.Errorf("%s could delete %s for the change of the key %s: %s. %s", c.set, apps, key, reason, allowDeletion)
			}
			c.mayDeleteAny = true
		}
	}
	return nil
}

// judgeByNames compares the live Applications with those that the set generates after the write.
func (c *deletionCheck) judgeByNames() ([]*argocd.Application, error) {
	was, is := c.was.ByName(), c.is.ByName()
	var own, refused, unexplained []*argocd.Application
	for _, app := range c.survey.GeneratedBy(c.set.Key()) {
		earlier, generated := was[app.Name]
		_, keyStays := c.change.After.Data[earlier.Key]
		switch {
		case is[app.Name].Name != "", keyStays && c.is.Unrendered(earlier.Key):
		case generated && (c.mayDelete(earlier.Key) || isTerminating(app)):
			own = append(own, app)
		case generated:
			refused = append(refused, app)
		case !isTerminating(app):
			unexplained = append(unexplained, app)
		}
	}
	alsoOwn, err := c.judgeUnexplained(unexplained, was)
	if err != nil {
		return nil, err
	}
	own = append(own, alsoOwn...)
	if err := c.checkDuplicates(slices.Concat(own, refused)); err != nil {
		return nil, err
	}
	if len(refused) > 0 {
		return nil, fmt.Errorf("%s would delete %s, which the key %s no longer generates. %s", c.set, appKeys(refused), was[refused[0].Name].Key, allowDeletion)
	}
	if len(own) > 0 && c.is.Fails() {
		return nil, c.failsError()
	}
	return own, c.checkHooks(own, argocd.Reference.Reads)
}

// judgeUnexplained decides on the live Applications that the set generates neither before nor after the write, and returns the writer's own.
func (c *deletionCheck) judgeUnexplained(apps []*argocd.Application, was map[string]appset.Entry) ([]*argocd.Application, error) {
	switch {
	case len(apps) > 0 && c.refills():
		return nil, c.refillError(appKeys(apps))
	// A set that works deletes them with or without this write, as when entries are removed side by side.
	case len(apps) == 0 || !c.was.Fails():
		return nil, nil
	case c.is.Fails() && slices.ContainsFunc(c.change.removedKeys(), c.was.Unrendered):
		return nil, c.failsError()
	case c.is.Fails():
		return nil, nil
	case len(apps) > c.brokenEntriesToDelete(was):
		return nil, fmt.Errorf("after this write %s no longer fails, and would delete %s, which no entry generates. "+
			"Restore the entries first, or delete the Applications yourself. %s", c.set, appKeys(apps), allowDeletion)
	default:
		return apps, nil
	}
}

func (c *deletionCheck) failsError() error {
	return undecidedDeletion{fmt.Errorf("%s deletes no Application while it fails, so first fix %s", c.set, argocd.Abridge(c.is.Faults()))}
}

// brokenEntriesToDelete counts the writer's entries that were too broken to give a name, and that the write does not give a live Application.
func (c *deletionCheck) brokenEntriesToDelete(was map[string]appset.Entry) (count int) {
	for _, entry := range c.was.Entries {
		if entry.Fault != "" && c.mayDelete(entry.Key) {
			count++
		}
	}
	for _, entry := range c.is.Entries {
		if was[entry.Name].Name == "" && c.survey.App(c.set.Namespace+"/"+entry.Name) != nil {
			count--
		}
	}
	return count
}

// checkDuplicates refuses a write that gives a name a second time. The controller would update neither entry's Application, and still delete the lost ones.
func (c *deletionCheck) checkDuplicates(lost []*argocd.Application) error {
	earlier := c.was.Duplicates()
	added := slices.DeleteFunc(c.is.Duplicates(), func(duplicate string) bool { return slices.Contains(earlier, duplicate) })
	switch {
	case len(added) == 0:
		return nil
	case len(lost) == 0:
		return undecidedDeletion{fmt.Errorf("in %s, %s", c.set, argocd.Abridge(added))}
	default:
		return fmt.Errorf("in %s, %s. It would delete %s, which delete_applications does not allow here", c.set, argocd.Abridge(added), appKeys(lost))
	}
}

// checkHooks refuses to remove a key that Argo CD needs to render the delete hooks of one of the Applications.
func (c *deletionCheck) checkHooks(apps []*argocd.Application, reads func(argocd.Reference, string) bool) error {
	for _, app := range apps {
		for _, r := range c.survey.ReferencesOf(app) {
			if r.ID != c.change.ID || r.Pinned || !app.HasDeleteHooks() || c.refills() {
				continue
			}
			for _, key := range c.change.removedKeys() {
				if reads(r, key) {
					return fmt.Errorf("%s has delete hooks and reads the key %s, so Argo CD could not run them once that is removed. "+
						"Pass the values through the template of %s instead, as in helm.values", app, key, c.set)
				}
			}
		}
	}
	return nil
}

func isTerminating(app *argocd.Application) bool { return app.DeletionTimestamp != nil }

func appKeys(apps []*argocd.Application) string {
	keys := make([]string, len(apps))
	for i, app := range apps {
		keys[i] = app.Key()
	}
	return argocd.Abridge(keys)
}
