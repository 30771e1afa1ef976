package history

import (
	"errors"
	"fmt"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
)

// RollbackTarget picks the revision with this number or, for 0, the newest whose content differs from the live one. revisions are as Read gives them.
func RollbackTarget(revisions []Revision, live *kube.Object, number int64) (Revision, error) {
	for _, r := range revisions {
		switch {
		case r.Number == number && r.Action == Deleted:
			return r, fmt.Errorf("revision %d is a deletion, and has no content", number)
		case r.Number == number, number == 0 && r.Action != Deleted && len(ChangedKeys(r.Data, live.Data)) > 0:
			return r, nil
		}
	}
	if number == 0 {
		return Revision{}, errors.New("the server keeps no revision of it with other content")
	}
	return Revision{}, fmt.Errorf("revision %d is not kept. helmbridge history shows those that are", number)
}
