package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/decrypt"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/once"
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
	Secret bool
	// Warnings are of integers that lose digits, which a render reports by itself.
	Warnings []string
	// ContentWarnings are of what only the resolver can see in a source.
	ContentWarnings []string
}

// AllWarnings is for callers that do not render.
func (r *Result) AllWarnings() []string { return slices.Concat(r.ContentWarnings, r.Warnings) }

// missingError is the only kind of failure that optional forgives.
type missingError struct{ error }

// Resolve reads and merges sources in order.
func (r *Resolver) Resolve(ctx context.Context, sources []Source) (*Result, error) {
	result := &Result{}
	from := &reading{Resolver: r, result: result}
	for _, s := range sources {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		c, err := s.Kind.read(ctx, from)
		if errors.As(err, new(missingError)) && s.Optional {
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", s.Position, err)
		}
		origin := &values.Origin{Name: s.Position + ": " + s.Kind.describe(r.Namespace), Secret: s.Secret(), Depth: len(s.Under)}
		if _, inline := s.Kind.(*Inline); inline {
			origin.Location = s.Location.Below(values.Key("inline"))
		}
		if err := from.merge(ctx, origin, s, c); err != nil {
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

// reading is one run of Resolve.
type reading struct {
	*Resolver
	result *Result
	// objects are read once, so that all the keys of one come from one version of it, or all are missing.
	objects once.Map[kube.ID, *kube.Object]
	// spent is the weight of the content so far.
	spent int
}
