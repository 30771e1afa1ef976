package decrypt

import (
	"bytes"
	"encoding/json"

	"github.com/getsops/sops/v3"
	sopsjson "github.com/getsops/sops/v3/stores/json"
)

// jsonStore writes the same text as sops' store, whose time grows with the square of the size.
type jsonStore struct{ *sopsjson.Store }

func (jsonStore) EmitPlainFile(documents sops.TreeBranches) ([]byte, error) {
	var compact, indented bytes.Buffer
	if err := writeJSON(&compact, documents[0]); err != nil {
		return nil, err
	}
	compact.WriteByte('\n')
	err := json.Indent(&indented, compact.Bytes(), "", "\t")
	return indented.Bytes(), err
}

func writeJSON(out *bytes.Buffer, value any) error {
	switch value := value.(type) {
	case sops.TreeBranch:
		return writeMembers(out, '{', value, '}')
	case []any:
		return writeMembers(out, '[', value, ']')
	case sops.TreeItem:
		if err := writeJSON(out, value.Key); err != nil {
			return err
		}
		out.WriteByte(':')
		return writeJSON(out, value.Value)
	default:
		text, err := json.Marshal(value)
		out.Write(text)
		return err
	}
}

func writeMembers[T any](out *bytes.Buffer, opening byte, members []T, closing byte) error {
	out.WriteByte(opening)
	start := out.Len()
	for _, member := range members {
		// A list item can decrypt to a comment, which JSON cannot hold.
		if _, isComment := any(member).(sops.Comment); isComment {
			continue
		}
		if out.Len() > start {
			out.WriteByte(',')
		}
		if err := writeJSON(out, member); err != nil {
			return err
		}
	}
	return out.WriteByte(closing)
}
