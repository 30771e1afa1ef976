package reposerver

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/fetch"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/decrypt"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/source"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// maxGlobSteps bounds a pattern's search, which symbolic links can multiply without end.
const maxGlobSteps = 200_000

// file is what an entry of valueFiles or fileParameters names: a path or a pattern in a repository, or else a URL.
type file struct {
	repo *repository
	// ref is how the Application names repo, as in $values, or empty for the source's own.
	ref, name string
	// encrypted and optional come from helm-secrets' spelling.
	encrypted, optional bool
}

// helmSecrets matches what helm-secrets takes before a path. The key that it may name lies on Argo CD's disk, so ours stand for it.
var helmSecrets = regexp.MustCompile(`^secrets(?:\+(?:age|gpg)-import(?:-kubernetes)?://[^?]*\?|://)(\??)(?:sops!)?`)

func (f file) String() string {
	if f.repo == nil {
		return fetch.ShowURL(f.name)
	}
	return "file " + path.Join(f.ref, f.name)
}

func (f file) isPattern() bool {
	return f.repo != nil && !f.encrypted && strings.ContainsAny(f.name, "*?[")
}

// identity is equal for the ways to write one file.
func (f file) identity() file { return file{repo: f.repo, name: f.name} }

// valueFiles reads each file once. One that is listed by name stands at that place, even if a pattern matches it earlier.
func (s *appSource) valueFiles(ctx context.Context) ([]layer, error) {
	entries := make([]file, len(s.Helm.ValueFiles))
	named := map[file]bool{}
	for i, written := range s.Helm.ValueFiles {
		var err error
		if entries[i], err = s.locate(ctx, written); err != nil && !s.skipsUnread() {
			return nil, fmt.Errorf("helm.valueFiles[%d]: %w", i, err)
		}
		named[entries[i].identity()] = !entries[i].isPattern()
	}
	var layers []layer
	seen := map[file]bool{}
	for i, entry := range entries {
		position := fmt.Sprintf("helm.valueFiles[%d]", i)
		matches, err := s.matches(entry)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", position, err)
		}
		for _, f := range matches {
			if seen[f.identity()] || entry.isPattern() && named[f.identity()] {
				continue
			}
			seen[f.identity()] = true
			if len(seen) > source.MaxSources {
				return nil, fmt.Errorf("%s: there are more than %d values files, the limit", position, source.MaxSources)
			}
			text, err := s.read(ctx, f)
			optional := f.optional || s.Helm.IgnoreMissingValueFiles && !f.encrypted
			if optional && errors.Is(err, fs.ErrNotExist) || err != nil && s.skipsUnread() {
				continue
			}
			if err != nil {
				return nil, fmt.Errorf("%s: %w", position, err)
			}
			layers = append(layers, layer{&values.Origin{Name: position + ": " + f.String(), Secret: f.encrypted, Location: values.Location{Text: text}}, text})
		}
	}
	return layers, nil
}

func (s *appSource) locate(ctx context.Context, written string) (file, error) {
	f := file{repo: s.repo}
	folder := s.folder
	// Only with several sources is a leading $ a reference. With one it starts a variable.
	if ref, rest, _ := strings.Cut(written, "/"); strings.HasPrefix(ref, "$") && len(s.app.Spec.Sources) > 0 {
		repo, err := s.referenced(ctx, ref)
		if err != nil {
			return file{}, err
		}
		f = file{repo: repo, ref: ref}
		written = "/" + rest
	}
	name := s.expand(written)
	// To helm-secrets an absolute path is one on Argo CD's own disk.
	if match := helmSecrets.FindStringSubmatch(name); match != nil && !path.IsAbs(name[len(match[0]):]) {
		f.encrypted = true
		f.optional = match[1] != ""
		name = name[len(match[0]):]
	}
	if u, err := url.Parse(name); err == nil && u.Scheme != "" {
		if u.Scheme != "http" && u.Scheme != "https" {
			return file{}, fmt.Errorf("%s:// needs a plugin of Argo CD's Helm, which %w", u.Scheme, ErrUnsupported)
		}
		return file{name: name}, nil
	}
	if path.IsAbs(name) {
		folder = "."
	}
	f.name = path.Join(folder, name)
	if !fs.ValidPath(f.name) || f.name == "." {
		return file{}, fmt.Errorf("%s is outside its repository", written)
	}
	return f, nil
}

func (s *appSource) referenced(ctx context.Context, ref string) (*repository, error) {
	i := slices.IndexFunc(s.app.Spec.Sources, func(other argocd.Source) bool { return other.Ref != "" && "$"+other.Ref == ref })
	if i < 0 {
		return nil, fmt.Errorf("no source has the ref %q", ref[1:])
	}
	other := s.app.Spec.Sources[i]
	if !IsGit(other) {
		return nil, fmt.Errorf("the source with the ref %q is no Git repository, and Argo CD reads files of no other kind", other.Ref)
	}
	// Argo CD reads a repository at the revision of its first ref, and all files of a served object must come from one version of it.
	address := argocd.NormalizeRepository(other.RepoURL)
	if read := s.references[address]; read != nil {
		return read, nil
	}
	// Argo CD ignores tagPrefix when it reads the files of a ref.
	other.TagPrefix = ""
	repo, err := s.repository(ctx, other)
	if err != nil {
		return nil, err
	}
	if address == argocd.NormalizeRepository(s.RepoURL) && repo.revision != s.repo.revision {
		return nil, fmt.Errorf("the source with the ref %q names another revision of the chart's own repository, which Argo CD refuses", other.Ref)
	}
	s.references[address] = repo
	return repo, nil
}

func (s *appSource) matches(f file) ([]file, error) {
	if !f.isPattern() {
		return []file{f}, nil
	}
	names, err := doublestar.Glob(&boundedFS{f.repo.files, maxGlobSteps}, f.name, doublestar.WithFailOnIOErrors())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f, err)
	}
	if len(names) == 0 && !s.Helm.IgnoreMissingValueFiles && !s.skipsUnread() {
		return nil, fmt.Errorf("no %s exists. Correct the pattern, or set ignoreMissingValueFiles", f)
	}
	files := make([]file, len(names))
	for i, name := range names {
		files[i] = file{repo: f.repo, ref: f.ref, name: name}
	}
	return files, nil
}

type boundedFS struct {
	files fs.FS
	steps int
}

func (b *boundedFS) Open(name string) (fs.File, error) {
	b.steps--
	if b.steps < 0 {
		return nil, fmt.Errorf("the pattern searches more than %d files, the limit", maxGlobSteps)
	}
	return b.files.Open(name)
}

func (s *appSource) read(ctx context.Context, f file) ([]byte, error) {
	if f.repo == nil {
		return s.Fetcher.file(ctx, f.name)
	}
	text, err := readFile(f.repo.files, f.name)
	// helm-secrets passes a file that is not encrypted as it stands.
	if err == nil && f.encrypted && decrypt.Detect(text) == decrypt.FormatSOPS {
		var plain decrypt.Plain
		plain, err = s.Pipeline.Resolver.Decryptor.SOPS(ctx, f.name, text)
		text = plain.Text
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f, err)
	}
	return text, nil
}

func readFile(files fs.FS, name string) ([]byte, error) {
	opened, err := files.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fs.ErrNotExist
	}
	if err != nil {
		return nil, err
	}
	return values.ReadFile(opened)
}
