package source

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/decrypt"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// Unknown stands for a value that Terraform learns during the apply. Decode
// checks all around it; the sources that it then returns must not be resolved.
type Unknown struct{}

// Parse reads a list of sources from YAML or JSON. name is what messages call the list.
func Parse(name string, text []byte) ([]Source, error) {
	docs, err := values.OwnDocuments(text, "inline")
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if len(docs) > 1 {
		return nil, fmt.Errorf("%s has several YAML documents, but must be one list", name)
	}
	sources, err := Decode(name, values.At(docs, values.Path{values.Index(0)}))
	Locate(sources, values.Location{Text: text})
	return sources, err
}

// Locate notes where a list is written, so that its inline values have line numbers.
func Locate(sources []Source, list values.Location) {
	for i := range sources {
		sources[i].Location = list.Below(values.Index(i))
	}
}

// Decode reads a list of sources from the types of a values.Tree.
func Decode(name string, v any) ([]Source, error) {
	list, ok := v.([]any)
	if !ok && v != nil && v != (Unknown{}) {
		return nil, fmt.Errorf("%s is %s, but must be a list of sources", name, values.Kind(v))
	}
	if len(list) > MaxSources {
		return nil, fmt.Errorf("%s has %d entries, over the limit of %d", name, len(list), MaxSources)
	}
	sources := make([]Source, len(list))
	padding := 0
	for i, entry := range list {
		sources[i].Position = fmt.Sprintf("%s[%d]", name, i)
		if entry == (Unknown{}) {
			continue
		}
		if err := sources[i].decode(entry); err != nil {
			return nil, fmt.Errorf("%s: %w", sources[i].Position, err)
		}
		for _, step := range slices.Concat(sources[i].TargetPath, sources[i].Under) {
			padding += step.Index
		}
		if padding > maxPadding {
			return nil, fmt.Errorf("%s: the indexes in the paths of this list add up to more than the limit of %d", sources[i].Position, maxPadding)
		}
	}
	return sources, nil
}

func (s *Source) decode(entry any) error {
	f, err := newFields("", entry, "configMap", "secret", "inline", "file", "decrypt", "targetPath", "under", "optional")
	if err != nil {
		return err
	}
	kinds, undecided := f.present("configMap", "secret", "inline", "file")
	if len(kinds) > 1 {
		return fmt.Errorf("it has %s, but an entry takes one kind of source. Make an entry for each", strings.Join(kinds, " and "))
	}
	if len(kinds) == 0 && !undecided {
		return errors.New("it needs one of configMap, secret, inline and file")
	}
	if err := s.decodeOptions(f); err != nil || len(kinds) == 0 {
		return err
	}
	switch key := kinds[0]; key {
	case "configMap":
		s.Kind, err = decodeObject(kube.ConfigMap, key, f.known[key])
	case "secret":
		s.Kind, err = decodeObject(kube.Secret, key, f.known[key])
	case "inline":
		s.Kind, err = s.decodeInline(f.known[key], f.unknown["under"])
	default:
		err = f.text(key, s.decodeFile)
	}
	return err
}

func (s *Source) decodeOptions(f fields) error {
	if v, set := f.known["optional"]; set {
		optional, ok := v.(bool)
		if !ok {
			return fmt.Errorf("optional is %s, but must be true or false", values.Kind(v))
		}
		s.Optional = optional
	}
	if paths, _ := f.present("targetPath", "under"); len(paths) > 1 {
		return errors.New("it has targetPath and under. Keep targetPath to take the content as one string, or under to read it as YAML")
	}
	return cmp.Or(
		f.text("decrypt", s.decodeDecrypt),
		f.text("under", func(text string) (err error) {
			s.Under, err = values.ParsePath(text)
			return err
		}),
		f.text("targetPath", func(text string) (err error) {
			s.TargetPath, err = values.ParsePath(text)
			return err
		}),
	)
}

const decryptNone = "none"

func (s *Source) decodeDecrypt(text string) error {
	switch format := decrypt.Format(text); format {
	case decrypt.FormatSOPS, decrypt.FormatGitCrypt:
		s.Decrypt = format
	case decryptNone:
		s.KeepCiphertext = true
	default:
		return errors.New("it must be sops or git-crypt, or none to deploy ciphertext as it is")
	}
	return nil
}
