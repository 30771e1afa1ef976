// Package fetch gets the files of a Helm chart from a folder, an archive, a
// classic repository, an OCI registry, a URL or a Helm downloader plugin.
//
// The files are those that Helm's loader would read, in its order. Nothing is
// read from the user's Helm home, and nothing is written into a chart or to
// standard output. Credentials stay with the scheme, host and port that they
// were given for, and no error shows them.
package fetch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/cache"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/fetch/git"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/fetch/index"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/helm"
)

// ErrUnauthorized marks a request that a server refused with 401 or 403.
var ErrUnauthorized = errors.New("access denied")

// Config is what all the charts of a run share.
type Config struct {
	// CacheDir keeps indexes and archives between runs. If it is empty or
	// cannot be written, there is no disk cache.
	CacheDir string
	// PluginsDir holds Helm downloader plugins, one a folder. Empty means none.
	PluginsDir string
	// Credentials serve charts and their dependencies.
	Credentials []Credential
	// DockerCredentials lets a registry with no other login use Docker's
	// config.json and credential helpers.
	DockerCredentials bool
	UserAgent         string
}

// Ref names a chart.
type Ref struct {
	// Chart is a name in Repository. Without a Repository it is a folder, an
	// archive, an oci:// reference or the URL of an archive.
	Chart string
	// Repository is a URL, or "@" and the Name of one of Config.Credentials.
	Repository string
	// Version is a version or a range. Empty means the newest release.
	Version string
	// Devel lets an empty Version choose a pre-release.
	Devel bool
	// Auth wins over Config.Credentials.
	Auth Auth
	// Verify demands a provenance file signed by a key in the file Keyring,
	// which is GnuPG's pubring.gpg if empty. It does not cover dependencies.
	Verify  bool
	Keyring string
	// SkipDigestCheck accepts an archive whose digest is not the one in a classic
	// repository's index, for the chart and its dependencies.
	SkipDigestCheck bool
	// BuildDependencies adds the subcharts that Chart.yaml lists and charts/
	// lacks, at the versions of Chart.lock if there is one.
	BuildDependencies bool
	// Root, when set, confines a local chart, its symbolic links and its
	// file:// dependencies. It does not change what a relative Chart means.
	Root string
	// FS, when set, holds a local chart and its file:// dependencies in place of
	// the disk. Chart is then a path from its root.
	FS fs.FS
}

// File is one file of a chart, named by its slash-separated path in the chart.
type File = helm.File

// Chart is a fetched chart. It belongs to the caller.
type Chart struct {
	Name, Version string
	// Digest is "sha256:…" of the archive or, for a folder, of Files.
	Digest string
	Files  []File
}

// Client gets charts. It reads each repository's index once, so it should
// last for one run. It is safe for concurrent use.
type Client struct {
	config    Config
	timing    timing
	gitLimits gitLimits
	cache     *cache.Cache
	sites     shared[siteKey, *site]
	indexes   shared[endpointKey, *index.Index]
	tags      shared[endpointKey, []string]
	archives  shared[archiveKey, []byte]
	gitRefs   shared[endpointKey, git.Refs]
	commits   shared[commitKey, *Tree]
	// silentHosts maps an origin to the error with which it timed out.
	silentHosts sync.Map
	// held counts the bytes offered to archives for keeping.
	held    atomic.Int64
	plugins func() (map[string]plugin, error)
}

const maxCache = 1 << 30

// New returns a Client. It does no I/O.
func New(config Config) *Client {
	c := &Client{config: config, timing: defaultTiming, gitLimits: defaultGitLimits, cache: cache.New(config.CacheDir, maxCache)}
	c.archives.keep = c.hold
	c.plugins = sync.OnceValues(func() (map[string]plugin, error) { return findPlugins(config.PluginsDir) })
	return c
}

// Get fetches the chart that ref names.
func (c *Client) Get(ctx context.Context, ref Ref) (*Chart, error) {
	// Helm trims these too, which forgives the line break of a version read from a file.
	ref.Chart = strings.TrimSpace(ref.Chart)
	ref.Version = strings.TrimSpace(ref.Version)
	got, err := c.get(ctx, ref)
	if err != nil {
		return nil, fmt.Errorf("chart %s: %w", describe(ref.Chart, ref.Repository), err)
	}
	return got.chart(), nil
}

func (c *Client) get(ctx context.Context, ref Ref) (*loaded, error) {
	if ref.Chart == "" {
		return nil, errors.New("no chart is named")
	}
	if ref.FS == nil && (ref.Repository != "" || isURL(ref.Chart)) {
		return c.getRemote(ctx, ref)
	}
	local, err := openDisk(ref)
	if err != nil {
		return nil, err
	}
	defer local.close()
	got, err := local.load(ctx, ref)
	if err != nil {
		return nil, err
	}
	if err := got.checkVersion(ref.Version); err != nil {
		return nil, err
	}
	if ref.BuildDependencies {
		err = builder{client: c, disk: local, parent: got, ref: ref}.build(ctx)
	}
	return got, err
}

func (c *Client) getRemote(ctx context.Context, ref Ref) (*loaded, error) {
	got, from, err := c.download(ctx, ref)
	if err == nil && ref.BuildDependencies {
		err = builder{client: c, parent: got, ref: ref, from: from}.build(ctx)
	}
	return got, err
}
