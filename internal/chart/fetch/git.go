package fetch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"regexp"
	"strings"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/fetch/git"
)

const sshScheme = "ssh"

// gitLimits bounds what a Client takes from a Git repository.
type gitLimits struct {
	download limit
	unpacked limit
}

var (
	defaultGitLimits = gitLimits{
		download: limit{"a download from a Git repository", maxArchive.bytes},
		unpacked: limit{"an unpacked Git commit", maxFolder.bytes},
	}

	// scpAddress is Git's short form of an SSH address, user@host:path.
	scpAddress = regexp.MustCompile(`^([\w.-]+@[\w.-]+)(?::(.*))?$`)
)

// Tree is the content of a Git commit or an OCI artifact.
type Tree struct {
	Files fs.FS
	// Revision is the commit's id or the artifact's digest.
	Revision string
}

// TreeRef names a Tree, as the source of an Argo CD Application does.
type TreeRef struct {
	URL string
	// Revision is a name, a range of versions, or an id. A range chooses among the tags that start with TagPrefix.
	Revision, TagPrefix string
	// Auth wins over Config.Credentials.
	Auth Auth
}

type commitKey struct {
	endpointKey
	id string
}

// CredentialURL spells a repository's address as a Credential needs it, which
// changes only SSH addresses: git@host:path becomes ssh://git@host/path.
func CredentialURL(address string) string {
	if parts := scpAddress.FindStringSubmatch(address); parts != nil {
		return "ssh://" + parts[1] + "/" + strings.TrimPrefix(parts[2], "/")
	}
	if u, err := parseURL(address); err == nil && u.Scheme == sshScheme {
		u.Host = strings.TrimSuffix(u.Host, ":22")
		return u.String()
	}
	return address
}

// Git reads a commit into memory, over HTTP(S) or SSH, and never from a local
// path. Each repository is asked for its references once, and for each commit once.
func (c *Client) Git(ctx context.Context, ref TreeRef) (*Tree, error) {
	address := CredentialURL(strings.TrimSpace(ref.URL))
	tree, err := c.git(ctx, address, ref)
	if errors.Is(err, git.ErrTooLarge) {
		err = c.gitLimits.unpacked
	}
	if errors.Is(err, git.ErrKeyRefused) {
		err = fmt.Errorf("%w: %w", ErrUnauthorized, err)
	}
	if err != nil {
		return nil, fmt.Errorf("Git repository %s: %w", ShowURL(address), err)
	}
	return tree, nil
}

func (c *Client) git(ctx context.Context, address string, ref TreeRef) (*Tree, error) {
	u, err := parseURL(address)
	if err != nil || !isHTTP(u) && u.Scheme != sshScheme {
		return nil, errors.New("only https://, http:// and SSH addresses are read, and no local path")
	}
	e, err := c.gitEndpoint(u, ref.Auth)
	if err != nil {
		return nil, err
	}
	remote := &gitRemote{client: c, url: u}
	if isHTTP(u) {
		err = remote.overHTTP(e)
	} else {
		err = remote.overSSH(e, sshPath(ref.URL, u))
	}
	if err != nil {
		return nil, err
	}
	refs, err := c.gitRefs.do(ctx, e.key(), func(ctx context.Context) (refs git.Refs, err error) {
		err = remote.try(ctx, func(ctx context.Context) (err error) {
			refs, err = remote.Refs(ctx)
			return err
		})
		return refs, err
	})
	if err != nil {
		return nil, err
	}
	id, err := refs.Resolve(ref.Revision, ref.TagPrefix)
	if err != nil {
		return nil, err
	}
	return c.commits.do(ctx, commitKey{e.key(), id}, func(ctx context.Context) (*Tree, error) {
		tree := &Tree{}
		return tree, remote.try(ctx, func(ctx context.Context) (err error) {
			tree.Files, tree.Revision, err = remote.Checkout(ctx, refs, id, c.gitLimits.unpacked.bytes)
			return err
		})
	})
}

// gitEndpoint also finds the login that is configured for the repository's name with or without ".git".
func (c *Client) gitEndpoint(u *url.URL, given Auth) (endpoint, error) {
	other := *u
	name, hadSuffix := strings.CutSuffix(strings.TrimRight(u.Path, "/"), ".git")
	other.Path = name
	if !hadSuffix {
		other.Path += ".git"
	}
	e, err := c.endpointFor(u, given)
	if own, _ := c.configured(u); err == nil && own.Auth == (Auth{}) {
		own, err = c.configured(&other)
		e.auth = e.auth.or(own.Auth)
	}
	return e, err
}

// sshPath keeps a path relative where the address has it so: in the short form, and after a tilde.
func sshPath(written string, u *url.URL) string {
	if parts := scpAddress.FindStringSubmatch(strings.TrimSpace(written)); parts != nil {
		return parts[2]
	}
	if strings.HasPrefix(u.Path, "/~") {
		return u.Path[1:]
	}
	return u.Path
}
