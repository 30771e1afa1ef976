package controller

import (
	"crypto/sha256"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/delivery"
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
	// seenAt is when this version came here, and keysWrittenAt when a manager of one of a Secret's keys last wrote, or zero.
	seenAt, keysWrittenAt time.Time
	// digests tell which keys a write has changed. Nothing that derives from a Secret's leaves this process.
	digests map[string][sha256.Size]byte
	log     keyLog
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
		id: o.ID, version: protocol.RecordVersion(o), changedAt: o.ResourceVersion, listed: listed, seenAt: time.Now(),
		projects: argocd.Projects(o), request: o.Annotations[protocol.RequestAnnotation],
	}
	summary.digests = make(map[string][sha256.Size]byte, len(o.Data))
	for key, content := range o.Data {
		summary.digests[key] = sha256.Sum256(content)
	}
	if kind == kube.Secret {
		summary.keysWrittenAt = o.LastWrite().Time
	} else if !o.Terminating {
		summary.commit = gitcommit.New(o.Data).ID
	}
	return summary
}

// uid is empty if the object does not exist.
func (o object) uid() string {
	uid, _, _ := strings.Cut(o.version, "/")
	return uid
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
	next.log = previous.log
	changedKeys := next.log.add(previous, next)
	// All keys count as changed where the versions in between are not known, or where the object itself comes or goes.
	replaced := next.listed || request == protocol.Repeat || next.version == "" || previous.version == "" || (next.commit == "") != (previous.commit == "")
	rewritten := replaced || len(changedKeys) > 0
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
	w := write{previous, next, request, changedKeys, replaced}
	c.tellReaders(w)
	c.tellSets(w)
}

// write is the step from one version of an object to the next.
type write struct {
	previous, next object
	// request is empty unless it is new.
	request     protocol.Request
	changedKeys []string
	replaced    bool
}

// changes reports whether the write changes what a reference reads.
func (w write) changes(r argocd.Reference) bool {
	regranted := argocd.Grants(w.previous.projects, r.Project) != argocd.Grants(w.next.projects, r.Project)
	return regranted || w.replaced || slices.ContainsFunc(w.changedKeys, r.Reads)
}

func (c *controller) tellReaders(w write) {
	granted := argocd.Granted{w.next.id: slices.Concat(w.previous.projects, w.next.projects)}
	for app := range c.readers[w.next.id] {
		failing := !app.FailingSince.IsZero()
		for _, r := range granted.Consumed(app.Application, app.references) {
			need := delivery.NeedFor(app.Application, r)
			switch sidecar := r.Route == argocd.RouteSidecar; {
			case sidecar && w.next.held:
			// A retry of its error would deploy the change under the spec that Terraform is about to replace.
			case r.UpdatedByTerraform && w.request == protocol.Deliver:
				if failing && !app.Awaited() {
					app.NotBefore = time.Now().Add(MaxSettle)
				}
			case w.changes(r), sidecar && w.previous.held:
				c.deliverSoon(app, need, delivery.Change)
			// The new commit differs in other keys alone, so the last sync stands for it too.
			case !sidecar && len(w.changedKeys) > 0:
				c.deliverSoon(app, delivery.NewCommit, delivery.Recheck)
			// An apply that waits again should not have to sit out the pause after a failure.
			case w.request == protocol.Deliver && failing:
				c.deliverSoon(app, min(need, delivery.NewRender), delivery.Recheck)
			}
		}
	}
}

func (c *controller) deliverSoon(app *application, need delivery.Need, cause delivery.Cause) {
	app.State = app.Want(need, cause)
	app.forgetDelivery()
	c.active.Insert(app)
	c.settle()
}

// settle waits for further writes. All deliveries share that wait, since the objects of one apply come seconds apart.
func (c *controller) settle() {
	if c.settleLimit.IsZero() {
		c.settleLimit = time.Now().Add(MaxSettle)
	}
	c.quietAt = earlier(time.Now().Add(c.Server.Settle), c.settleLimit)
}
