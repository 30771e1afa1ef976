package decrypt

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/getsops/sops/v3"
	"github.com/getsops/sops/v3/config"
	"github.com/getsops/sops/v3/stores"
	"github.com/getsops/sops/v3/stores/dotenv"
	"github.com/getsops/sops/v3/stores/ini"
	"github.com/getsops/sops/v3/stores/json"
	"github.com/getsops/sops/v3/stores/yaml"
)

// sopsFile is a parsed file and the store that writes its format.
type sopsFile struct {
	tree  sops.Tree
	store sops.Store
}

func parseSOPS(name string, data []byte) (sopsFile, error) {
	text := withLF(asUTF8(data))
	settings := config.NewStoresConfig()

	var store sops.Store
	var err error
	switch {
	case bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")):
		store, err = json.NewStore(&settings.JSON), checkJSON(text)
	case hasLine(text, "sops:"):
		store, err = yaml.NewStore(&settings.YAML), checkYAML(text)
	case hasLine(text, "[sops]"):
		store = ini.NewStore(&settings.INI)
	case hasLine(text, "sops_mac="):
		store, err = dotenv.NewStore(&settings.Dotenv), checkDotenv(text)
	default:
		// Either YAML that another tool has indented or quoted, or a file without metadata.
		store = yaml.NewStore(&settings.YAML)
		if checkYAML(text) != nil {
			err = errNoMetadata
		} else if _, notAMap := store.LoadPlainFile(text); notAMap != nil {
			err = errNoMetadata
		}
	}
	if err != nil {
		return sopsFile{}, fmt.Errorf("%w; %s", err, restoreHint)
	}

	tree, err := store.LoadEncryptedFile(text)
	switch {
	case errors.Is(err, sops.MetadataNotFound):
		return sopsFile{}, fmt.Errorf("%w; %s", errNoMetadata, restoreHint)
	case err != nil || tree.Metadata.Version == "": // The version comes last, so truncation takes it first.
		return sopsFile{}, fmt.Errorf("its structure or its sops metadata is damaged or truncated%s; %s", atLine(err), restoreHint)
	}
	if _, isJSON := store.(*json.Store); isJSON && !strings.HasSuffix(name, ".json") && holdsOnlyData(tree) {
		store = json.NewBinaryStore(&settings.JSONBinary)
	}
	return sopsFile{tree: tree, store: store}, nil
}

var errNoMetadata = errors.New("it has encrypted values but no usable sops metadata, so it is truncated or was copied in part")

func hasLine(text []byte, prefix string) bool {
	return bytes.HasPrefix(text, []byte(prefix)) || bytes.Contains(text, []byte("\n"+prefix))
}

func holdsOnlyData(tree sops.Tree) bool {
	items := tree.Branches[0]
	if len(items) != 1 || items[0].Key != "data" {
		return false
	}
	value, isString := items[0].Value.(string)
	return isString && (!strings.HasPrefix(value, string(sopsValueStart)) || strings.HasSuffix(value, ",type:str]"))
}

// variables returns what a decrypted dotenv file sets, and nil for other formats.
func (f sopsFile) variables() map[string]string {
	if _, ok := f.store.(*dotenv.Store); !ok {
		return nil
	}
	variables := map[string]string{}
	for _, item := range f.tree.Branches[0] {
		if name, ok := item.Key.(string); ok {
			variables[name] = stores.ValToString(item.Value)
		}
	}
	return variables
}
