package source

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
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
	docs, err := values.Documents(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	var list any
	for _, doc := range docs {
		if doc != nil && list != nil {
			return nil, fmt.Errorf("%s has several YAML documents, but must be one list", name)
		}
		if doc != nil {
			list = doc
		}
	}
	sources, err := Decode(name, list)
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
	for i, entry := range list {
		sources[i].Position = fmt.Sprintf("%s[%d]", name, i)
		if entry == (Unknown{}) {
			continue
		}
		if err := sources[i].decode(entry); err != nil {
			return nil, fmt.Errorf("%s: %w", sources[i].Position, err)
		}
	}
	return sources, nil
}

func (s *Source) decode(entry any) error {
	f, err := newFields("", entry, "configMap", "secret", "inline", "file", "decrypt", "targetPath", "optional")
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
	switch kind := kinds[0]; kind {
	case "configMap":
		return s.decodeObject(kube.ConfigMap, kind, f.known[kind])
	case "secret":
		return s.decodeObject(kube.Secret, kind, f.known[kind])
	case "inline":
		return s.decodeInline(f.known[kind])
	default:
		return f.text(kind, s.decodeFile)
	}
}

func (s *Source) decodeOptions(f fields) error {
	if v, set := f.known["optional"]; set {
		var ok bool
		if s.Optional, ok = v.(bool); !ok {
			return fmt.Errorf("optional is %s, but must be true or false", values.Kind(v))
		}
	}
	return cmp.Or(
		f.text("decrypt", func(text string) error {
			if s.Decrypt = decrypt.Format(text); s.Decrypt != decrypt.FormatSOPS && s.Decrypt != decrypt.FormatGitCrypt {
				return errors.New("it must be sops or git-crypt")
			}
			return nil
		}),
		f.text("targetPath", func(text string) (err error) {
			s.TargetPath, err = values.ParsePath(text)
			return err
		}),
	)
}

func (s *Source) decodeObject(kind kube.Kind, name string, v any) error {
	f, err := newFields(name, v, "name", "namespace", "key", "revision")
	if err != nil {
		return err
	}
	if named, undecided := f.present("name"); len(named) == 0 && !undecided {
		return fmt.Errorf("%s needs a name", name)
	}
	o := &Object{Kind: kind, Key: DefaultKey}
	if revision, ok := f.known["revision"]; ok {
		o.Revision = fmt.Sprint(revision)
	}
	s.Object = o
	checked := func(into *string, check func(string) error) func(string) error {
		return func(text string) error {
			*into = text
			return check(text)
		}
	}
	return cmp.Or(
		f.text("name", checked(&o.Name, kube.CheckName)),
		f.text("namespace", checked(&o.Namespace, kube.CheckNamespace)),
		f.text("key", checked(&o.Key, kube.CheckKey)),
	)
}

func (s *Source) decodeInline(v any) error {
	switch v := v.(type) {
	case string:
		s.Inline = &Inline{Text: v}
	case values.Tree:
		if s.TargetPath != nil || s.Decrypt != decrypt.FormatNone {
			return errors.New("inline is a map, but targetPath and decrypt need text")
		}
		s.Inline = &Inline{Tree: v}
	default:
		return fmt.Errorf("inline is %s, but must be text or a map", values.Kind(v))
	}
	return nil
}

var urlScheme = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]+://`)

func (s *Source) decodeFile(path string) error {
	path, encrypted := strings.CutPrefix(path, "secrets://")
	switch {
	case encrypted && s.Decrypt == decrypt.FormatGitCrypt:
		return errors.New("secrets:// means SOPS, but decrypt is git-crypt")
	case path == "":
		return errors.New("the path is empty")
	case urlScheme.MatchString(path):
		return fmt.Errorf("%s is not supported; give a path, or secrets://PATH for a SOPS file", urlScheme.FindString(path))
	case encrypted:
		s.Decrypt = decrypt.FormatSOPS
	}
	s.File = path
	return nil
}
