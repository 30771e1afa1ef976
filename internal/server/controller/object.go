package controller

import (
	"crypto/sha256"
	"encoding/json"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/gitcommit"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/protocol"
)

// object is what the controller keeps of a ConfigMap or Secret. One that does not exist has only its id.
type object struct {
	id kube.ID
	// version is as the record has it, and changedAt is the resourceVersion of the last change that a reader could see.
	version, changedAt string
	// listed is set if versions before this one may have gone unseen.
	listed bool
	// digest tells a change of content from one of a label. It never leaves this process.
	digest [sha256.Size]byte
	// commit is empty if the object is not offered on the Git route.
	commit   string
	projects []string
	// request is the value of protocol.RequestAnnotation, and held is set while a change waits for the next.
	request string
	held    bool
}

func summarizeObject(kind kube.Kind, raw json.RawMessage, listed bool) object {
	o, err := kind.ParseObject(raw)
	if err != nil {
		return object{}
	}
	summary := object{
		id: o.ID, version: protocol.RecordVersion(o), changedAt: o.ResourceVersion, listed: listed,
		projects: argocd.Projects(o), request: o.Annotations[protocol.RequestAnnotation],
	}
	content, _ := json.Marshal(o.Data)
	summary.digest = sha256.Sum256(content)
	if kind == kube.ConfigMap && !o.Terminating {
		summary.commit = gitcommit.New(o.Data).ID
	}
	return summary
}

// putObject takes a new version of an object, and tells its readers what they need.
func (c *controller) putObject(next object) {
	previous := c.objects[next.id]
	if next.id == protocol.RecordID(c.Scope.ValuesNamespace) {
		// Somebody has deleted or overwritten the record, unless this is our own write.
		if next.version != c.savedVersion {
			c.saved = nil
		}
		return
	}
	if next.version == previous.version {
		return
	}
	var request protocol.Request
	if next.request != previous.request {
		request = protocol.ParseRequest(next.request)
	}
	rewritten := next.digest != previous.digest || next.commit != previous.commit || next.listed || request == protocol.Repeat
	if rewritten || !slices.Equal(next.projects, previous.projects) {
		next.held = request == protocol.Hold
	} else {
		next.held = previous.held && protocol.ParseRequest(next.request) == protocol.Hold
		next.changedAt = previous.changedAt
	}
	c.objects[next.id] = next
	if next.version == "" {
		delete(c.objects, next.id)
	}
	c.saved = nil
	if !c.started.Load() {
		return
	}
	// The last render of a deleted Application may have been stored after its renders were deleted.
	if rewritten {
		c.sweepAt = time.Now()
	}
	for app := range c.readers[next.id] {
		for _, r := range app.references {
			granted := argocd.Grants(next.projects, r.Project)
			changed := granted && rewritten || granted != argocd.Grants(previous.projects, r.Project)
			switch sidecar := r.Route == argocd.RouteSidecar; {
			case r.ID != next.id, sidecar && next.held:
			// A retry of its error would deploy the change under the spec that Terraform is about to replace.
			case r.UpdatedByTerraform && request == protocol.Deliver:
				if app.attempts > 0 && !app.awaited {
					app.notBefore = time.Now().Add(MaxSettle)
				}
			case changed || sidecar && previous.held:
				c.deliverSoon(app, app.needFor(r))
			// An apply that waits again should not have to sit out the pause after a failure.
			case request == protocol.Deliver && app.attempts > 0:
				c.deliverSoon(app, min(app.needFor(r), newRender))
			}
		}
	}
}

// deliverSoon waits for the writes to settle. All Applications share that wait, since the objects of one apply come seconds apart.
func (c *controller) deliverSoon(app *application, n need) {
	app.want(n)
	app.settling = true
	c.active.Insert(app)
	if c.settleLimit.IsZero() {
		c.settleLimit = time.Now().Add(MaxSettle)
	}
	c.quietAt = earlier(time.Now().Add(c.Server.Settle), c.settleLimit)
}

// lacksCommit reports whether the Application has rendered another commit than the server offers it.
func (c *controller) lacksCommit(app *application) bool {
	return slices.ContainsFunc(app.references, func(r argocd.Reference) bool {
		o := c.objects[r.ID]
		offered := r.Route == argocd.RouteGit && o.commit != "" && argocd.Grants(o.projects, r.Project)
		return offered && app.Commit(r) != "" && app.Commit(r) != o.commit
	})
}

// consumersElsewhere lists the namespaces beside Argo CD's own in which an Application may read the object.
func (c *controller) consumersElsewhere(o object) []string {
	namespaces := sets.New[string]()
	for app := range c.readers[o.id] {
		granted := func(r argocd.Reference) bool { return r.ID == o.id && argocd.Grants(o.projects, r.Project) }
		if app.Namespace != c.Scope.Namespace && !app.gone && !app.Rejected() && slices.ContainsFunc(app.references, granted) {
			namespaces.Insert(app.Namespace)
		}
	}
	return sets.List(namespaces)
}
