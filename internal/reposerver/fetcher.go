package reposerver

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/fetch"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/fetch/memfs"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/gitcommit"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/once"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/render"
)

const ociPrefix = "oci://"

// Fetcher gets each repository, chart and file once, even if that fails. It should last for one run.
type Fetcher struct {
	Client *fetch.Client
	// Access serves every address. It says whom to trust and how to reach them, and must hold no password.
	Access fetch.Auth
	// SkipDigestCheck is fetch.Ref's, for every chart and its dependencies.
	SkipDigestCheck bool
	// FilesByURL allows values files at any http(s) address, though no AppProject has admitted it.
	FilesByURL bool

	repositories once.Map[repositoryKey, *repository]
	files        once.Map[string, []byte]
}

type repositoryKey struct {
	fetch.TreeRef
	chart string
}

// repository is what Argo CD would have on its disk for a source: a checkout, an artifact or an unpacked chart.
type repository struct {
	files fs.FS
	// revision is the commit, the digest or the chart's version.
	revision string
	// charts are by folder, with their dependencies.
	charts once.Map[string, *fetch.Chart]
}

func (l Loader) repository(ctx context.Context, src argocd.Source) (*repository, error) {
	if project, id, served := l.Scope.ServedObject(src.RepoURL); served {
		return l.servedRepository(ctx, src, project, id)
	}
	if l.skipsUnread() {
		return unfetched(), nil
	}
	if l.Checkout != nil && IsGit(src) {
		if local := l.Checkout(src); local != nil {
			return &repository{files: local.Files, revision: local.Revision}, nil
		}
	}
	key := repositoryKey{fetch.TreeRef{URL: src.RepoURL, Revision: src.TargetRevision, TagPrefix: src.TagPrefix, Auth: l.Fetcher.Access}, src.Chart}
	repo, err := l.Fetcher.repositories.Do(key, func() (*repository, error) { return l.Fetcher.fetch(ctx, src, key.TreeRef) })
	if err != nil {
		return nil, &render.Error{Step: render.Fetching, Err: err}
	}
	return repo, nil
}

// IsGit reports whether a source's repoURL names a Git repository.
func IsGit(src argocd.Source) bool {
	return src.Chart == "" && !strings.HasPrefix(src.RepoURL, ociPrefix)
}

// ChartRepository spells the repoURL of a chart as Helm does. Argo CD writes a registry without its scheme.
func ChartRepository(src argocd.Source) string {
	if isChartRepository(src) && !strings.Contains(src.RepoURL, "://") {
		return ociPrefix + src.RepoURL
	}
	return src.RepoURL
}

func (f *Fetcher) fetch(ctx context.Context, src argocd.Source, ref fetch.TreeRef) (*repository, error) {
	if isChartRepository(src) {
		return f.fetchChart(ctx, src)
	}
	get := f.Client.Artifact
	if IsGit(src) {
		get = f.Client.Git
	}
	tree, err := get(ctx, ref)
	if err != nil && src.Chart != "" && !strings.HasSuffix(src.RepoURL, "/"+src.Chart) {
		err = fmt.Errorf("%w. Beside oci://, Argo CD ignores chart: put the chart's name at the end of repoURL, or leave out oci://", err)
	}
	if err != nil {
		return nil, err
	}
	return &repository{files: tree.Files, revision: tree.Revision}, nil
}

func (f *Fetcher) fetchChart(ctx context.Context, src argocd.Source) (*repository, error) {
	// The fetcher would take such a name for the address, which no AppProject has admitted.
	if strings.Contains(src.Chart, "://") {
		return nil, errors.New("chart must be a name in the repository, and not a URL")
	}
	fetched, err := f.Client.Get(ctx, fetch.Ref{
		Chart: src.Chart, Repository: ChartRepository(src), Version: src.TargetRevision, Auth: f.Access, SkipDigestCheck: f.SkipDigestCheck,
	})
	if err != nil {
		return nil, err
	}
	files := memfs.New()
	for _, file := range fetched.Files {
		if err := files.AddFile(file.Name, file.Data); err != nil {
			return nil, fmt.Errorf("chart %s: %w", fetched.Name, err)
		}
	}
	return &repository{files: files, revision: fetched.Version}, nil
}

// chartIn reads a chart from a folder even if it came as an archive, since Argo CD unpacks it first.
func (f *Fetcher) chartIn(ctx context.Context, repo *repository, folder string) (*fetch.Chart, error) {
	return repo.charts.Do(folder, func() (*fetch.Chart, error) {
		return f.Client.Get(ctx, fetch.Ref{FS: repo.files, Chart: folder, BuildDependencies: true, Auth: f.Access, SkipDigestCheck: f.SkipDigestCheck})
	})
}

func (f *Fetcher) file(ctx context.Context, address string) ([]byte, error) {
	if f == nil || !f.FilesByURL {
		return nil, fmt.Errorf("a values file by URL, which no AppProject admits, %w", ErrUnsupported)
	}
	data, err := f.files.Do(address, func() ([]byte, error) { return f.Client.File(ctx, address) })
	if err != nil {
		return nil, &render.Error{Step: render.Fetching, Err: err}
	}
	return data, nil
}

// servedRepository builds from the object what helmbridge serve would send, which nobody but Argo CD can reach.
func (l Loader) servedRepository(ctx context.Context, src argocd.Source, project string, id kube.ID) (*repository, error) {
	object, err := argocd.GrantedTo(project, l.Pipeline.Resolver.Objects).Get(ctx, id)
	if err != nil {
		return nil, &render.Error{Step: render.Resolving, Err: err}
	}
	commit := gitcommit.New(object.Data)
	if src.Pinned() && !strings.HasPrefix(commit.ID, src.TargetRevision) {
		return nil, fmt.Errorf("reading %s at %s, which is not its latest commit, %w", id, src.TargetRevision, ErrUnsupported)
	}
	files := memfs.New()
	for key, content := range object.Data {
		if slices.Contains(commit.LeftOut, key) {
			continue
		}
		if err := files.AddFile(key, content); err != nil {
			return nil, err
		}
	}
	return &repository{files: files, revision: commit.ID}, nil
}
