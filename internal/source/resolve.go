package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/decrypt"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// Reader reads a ConfigMap or Secret. A missing one is kube.ErrNotFound.
type Reader interface {
	Get(ctx context.Context, id kube.ID) (*kube.Object, error)
}

// Decryptor opens encrypted content; see decrypt.Decryptor.
type Decryptor interface {
	SOPS(ctx context.Context, name string, data []byte) (decrypt.Plain, error)
	GitCrypt(data []byte) ([]byte, error)
}

// Resolver turns sources into values.
type Resolver struct {
	Objects Reader
	// Namespace is the values namespace.
	Namespace string
	// Open opens a file source, and so decides which files are in reach.
	Open      func(path string) (io.ReadCloser, error)
	Decryptor Decryptor
}

// Result is the merged sources.
type Result struct {
	values.Stack
	// Secret is set if a secret source was read.
	Secret   bool
	Warnings []string
}

// missingError is the only kind of failure that optional forgives.
type missingError struct{ error }

// Resolve reads and merges sources in order.
func (r *Resolver) Resolve(ctx context.Context, sources []Source) (*Result, error) {
	result := &Result{}
	// Two keys of one object must come from the same version of it.
	objects := map[kube.ID]*kube.Object{}
	for _, s := range sources {
		content, err := r.read(ctx, s, objects)
		if missing := errors.As(err, new(missingError)); missing && s.Optional {
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", s.Position, err)
		}
		origin := &values.Origin{Name: s.Position + ": " + s.describe(r.Namespace), Secret: s.Secret()}
		if s.Inline != nil {
			origin.Location = s.Location.Below(values.Key("inline"))
		}
		if err := r.merge(ctx, &result.Stack, origin, s, content); err != nil {
			return nil, fmt.Errorf("%s: %w", origin.Name, err)
		}
		result.Secret = result.Secret || origin.Secret
	}
	for _, p := range values.Inexact(result.Tree()) {
		result.Warnings = append(result.Warnings, fmt.Sprintf(
			"%s: the integer at %s loses digits in templates, where Helm makes it a float. Give it as a string", result.OriginOf(p).Name, p))
	}
	return result, nil
}

func (r *Resolver) read(ctx context.Context, s Source, objects map[kube.ID]*kube.Object) ([]byte, error) {
	switch {
	case s.Inline != nil:
		return []byte(s.Inline.Text), nil
	case s.Object == nil:
		return r.readFile(s.File)
	}
	id := s.Object.ID(r.Namespace)
	if objects[id] == nil {
		object, err := r.Objects.Get(ctx, id)
		if errors.Is(err, kube.ErrNotFound) {
			return nil, missingError{fmt.Errorf("%w. Publish it first, or mark the source optional", err)}
		} else if err != nil {
			return nil, err
		}
		objects[id] = object
	}
	content, ok := objects[id].Data[s.Object.Key]
	if !ok {
		keys := cmp.Or(strings.Join(slices.Sorted(maps.Keys(objects[id].Data)), ", "), "none")
		return nil, missingError{fmt.Errorf("%s has no key %q (it has: %s). Set key, or mark the source optional", id, s.Object.Key, keys)}
	}
	return content, nil
}

func (r *Resolver) readFile(path string) ([]byte, error) {
	file, err := r.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, missingError{fmt.Errorf("file %s does not exist. Correct the path, or mark the source optional", path)}
	} else if err != nil {
		return nil, fmt.Errorf("file %s: %w", path, err)
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, values.MaxSize+1))
	if err != nil {
		return nil, fmt.Errorf("file %s: %w", path, err)
	}
	return content, nil
}

func (r *Resolver) merge(ctx context.Context, stack *values.Stack, origin *values.Origin, s Source, content []byte) error {
	if s.Inline != nil && s.Inline.Tree != nil {
		// yamldecode of an encrypted file arrives as a map, so that is checked as text too.
		if err := values.CheckLimits(s.Inline.Tree); err != nil {
			return err
		}
		text, err := values.Encode(s.Inline.Tree)
		stack.Add(origin, s.Inline.Tree)
		return cmp.Or(err, refuseCiphertext(text, s))
	}
	if len(content) > values.MaxSize {
		return values.ErrTooLarge
	}
	plain, err := r.decrypt(ctx, s, content)
	if err = cmp.Or(err, refuseCiphertext(plain.Text, s)); err != nil {
		return err
	}
	switch {
	case s.TargetPath != nil && !utf8.Valid(plain.Text):
		return errors.New("the content is not UTF-8 text, which values cannot hold. Store it base64-encoded")
	case s.TargetPath != nil:
		stack.Set(origin, s.TargetPath, string(plain.Text))
	case plain.Dotenv != nil:
		tree := values.Tree{}
		for key, text := range plain.Dotenv {
			tree[key] = text
		}
		stack.Add(origin, tree)
	default:
		tree, err := values.Parse(plain.Text)
		if err != nil {
			return err
		}
		if s.Inline == nil {
			// SOPS leaves keys readable, and the author edits that file, not its plaintext.
			if origin.Text = plain.Text; s.Decrypt == decrypt.FormatSOPS {
				origin.Text = content
			}
		}
		stack.Add(origin, tree)
	}
	return nil
}

func (r *Resolver) decrypt(ctx context.Context, s Source, content []byte) (decrypt.Plain, error) {
	switch s.Decrypt {
	case decrypt.FormatSOPS:
		name := s.File
		if s.Object != nil {
			name = s.Object.Key
		}
		return r.Decryptor.SOPS(ctx, name, content)
	case decrypt.FormatGitCrypt:
		text, err := r.Decryptor.GitCrypt(content)
		return decrypt.Plain{Text: text}, err
	default:
		return decrypt.Plain{Text: content}, nil
	}
}

// refuseCiphertext stops what Helm would deploy as if it were the values.
func refuseCiphertext(text []byte, s Source) error {
	switch format := decrypt.Detect(text); {
	case format == decrypt.FormatNone:
		return nil
	case s.Decrypt == decrypt.FormatNone:
		return fmt.Errorf("the content is encrypted with %s. Set decrypt to %q", format, format)
	default:
		return fmt.Errorf("after decrypting with %s, the content is still encrypted with %s", s.Decrypt, format)
	}
}
