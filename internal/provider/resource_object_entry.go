package provider

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/protocol"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/publish"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/verdict"
)

// setEntry writes into want what a writer grants and allows. In a shared object that is its entry, and the union of all grants.
func setEntry(want *kube.Object, owner publish.Owner, entry publish.Entry, shared bool) {
	if grant := owner.Grant(entry.Projects); len(grant) > 0 || shared || owner.OtherEntries > 0 {
		want.Annotations[argocd.ProjectsAnnotation] = strings.Join(grant, ",")
	}
	if shared {
		want.Annotations[publish.EntryAnnotation.Of(owner.Manager)] = jsonText(entry)
	} else if len(entry.AllowOverridden) > 0 {
		want.Annotations[publish.OverridesAnnotation.Of(owner.Manager)] = jsonText(entry.AllowOverridden)
	}
}

func jsonText[T any](value T) string {
	text, _ := json.Marshal(value)
	return string(text)
}

// checkSharing refuses a write into an object, or over a key, that is somebody else's. The plan does not, since the same apply may free them.
func checkSharing(m *objectModel, write publish.Write, h history) error {
	shared := m.Shared.ValueBool()
	hasEntries := len(publish.Entries(&h.live)) > 0
	switch {
	case h.live.UID == "":
		return nil
	case !shared && write.Owner.OtherEntries > 0:
		return fmt.Errorf("%s is shared by other entries, and was left as it is. Set shared = true to join them", h.live.ID)
	case !h.exists() && (!shared || !hasEntries || h.live.Terminating):
		return fmt.Errorf("%s %w", h.live.ID, kube.ErrExists)
	case shared && h.state.Shared.ValueBool() && !hasEntries && write.Owner.Shared():
		return fmt.Errorf("%s now belongs to a configuration that does not share it, and was left as it is", h.live.ID)
	case shared:
		return write.Owner.CheckEntry(&h.live, write.Ledger.Keys, h.ledger.Keys)
	default:
		return nil
	}
}

// change is what the verdict judges of a write. An entry answers for its own keys alone.
func (m *objectModel) change(before, after *kube.Object, ownKeys ...[]string) verdict.Change {
	change := verdict.NewChange(cmp.Or(after, before).ID, before, after)
	if m.Shared.ValueBool() {
		return change.Only(slices.Concat(ownKeys...))
	}
	return change
}

// pendingMark is the annotation that is set while the last change by a field manager awaits its verdict.
func pendingMark(o *kube.Object, manager string) string {
	if o.Annotations[publish.EntryAnnotation.Of(manager)] != "" {
		return publish.EntryPendingAnnotation.Of(manager)
	}
	return protocol.PendingAnnotation
}

func hasPendingMark(o *kube.Object, manager string) bool {
	return o.Annotations[pendingMark(o, manager)] != ""
}
