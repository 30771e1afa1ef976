package cli

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/fetch"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/reposerver"
)

// checkout is the local folder that stands for some of an Application's Git repositories. A nil checkout stands for none.
type checkout struct {
	root *os.Root
	// repositories are those that it stands for, as repositoryName spells them.
	repositories    []string
	emptySubmodules []string
}

// openCheckout lets the folder stand for the repositories that are its remotes, and for those that the plugin renders.
// A folder that --repo-root names, or a checkout without remotes, also stands for an Application's only Git repository.
func (in *inputs) openCheckout(app *argocd.Application, scope argocd.Scope) (*checkout, error) {
	if in.application.live != "" && in.application.repoRoot == "" {
		return nil, nil
	}
	around, isCheckout := checkoutAround(in.application.file)
	folder := cmp.Or(in.application.repoRoot, around)
	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil, err
	}
	c := &checkout{root: root}
	for _, address := range gitSettings(filepath.Join(gitFolder(folder), "config"), "url") {
		c.repositories = append(c.repositories, repositoryName(address))
	}
	for _, submodule := range gitSettings(filepath.Join(folder, ".gitmodules"), "path") {
		if entries, _ := fs.ReadDir(root.FS(), submodule); len(entries) == 0 {
			c.emptySubmodules = append(c.emptySubmodules, submodule)
		}
	}
	standsForAny := in.application.repoRoot != "" || isCheckout && len(c.repositories) == 0
	var named []string
	for _, src := range app.Sources() {
		if _, _, served := scope.ServedObject(src.RepoURL); served || !reposerver.IsGit(src) {
			continue
		}
		named = append(named, repositoryName(src.RepoURL))
		if src.UsesPlugin() {
			c.repositories = append(c.repositories, repositoryName(src.RepoURL))
		}
	}
	slices.Sort(named)
	if standsForAny && len(slices.Compact(named)) == 1 {
		c.repositories = append(c.repositories, named[0])
	}
	return c, nil
}

// gitSettings returns the values of a key in one of Git's configuration files, whatever their section.
func gitSettings(file, key string) []string {
	text, _ := os.ReadFile(file)
	var found []string
	for _, match := range regexp.MustCompile(`(?m)^\s*`+key+`\s*=\s*"?(.*?)"?(?:[ \t]+[#;].*)?\s*$`).FindAllSubmatch(text, -1) {
		found = append(found, string(match[1]))
	}
	return found
}

func (c *checkout) standsFor(src argocd.Source) bool {
	return c != nil && slices.Contains(c.repositories, repositoryName(src.RepoURL))
}

// treeFor gives the files as they stand, and the commit that the targetRevision names as far as the checkout knows it.
func (c *checkout) treeFor(ctx context.Context, src argocd.Source) *fetch.Tree {
	if !c.standsFor(src) {
		return nil
	}
	revision := cmp.Or(src.TargetRevision, "HEAD")
	for _, name := range []string{"origin/" + revision, revision, "HEAD"} {
		//nolint:gosec // The name is one argument, after the options.
		commit, err := exec.CommandContext(ctx, "git", "-C", c.root.Name(), "rev-parse", "--verify", "--end-of-options", name+"^{commit}").Output()
		if err == nil {
			return &fetch.Tree{Files: c, Revision: strings.TrimSpace(string(commit))}
		}
	}
	return &fetch.Tree{Files: c}
}

// Open keeps a file in an empty submodule from passing for a missing one.
func (c *checkout) Open(name string) (fs.File, error) {
	for _, submodule := range c.emptySubmodules {
		if strings.HasPrefix(name+"/", submodule+"/") {
			return nil, fmt.Errorf("the Git submodule %s is empty. Run git submodule update --init", submodule)
		}
	}
	return c.root.FS().Open(name)
}

// Stat opens nothing, since that would block at a named pipe.
func (c *checkout) Stat(name string) (fs.FileInfo, error) { return c.root.Stat(name) }

func (c *checkout) close() {
	if c != nil {
		_ = c.root.Close()
	}
}

// repositoryName is the host and the path, which are the same over SSH and over HTTPS.
func repositoryName(address string) string {
	name := strings.ToLower(fetch.ShowURL(fetch.CredentialURL(address)))
	if _, rest, hasScheme := strings.Cut(name, "://"); hasScheme {
		name = rest
	}
	return strings.TrimSuffix(strings.TrimRight(name, "/"), ".git")
}

// checkoutAround returns the root of the Git checkout that holds file, or else the working directory.
func checkoutAround(file string) (folder string, found bool) {
	dir, _ := filepath.Abs(file)
	for dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			return dir, true
		}
	}
	return ".", false
}

// gitFolder returns the folder with a checkout's configuration. In a submodule or a second work tree, .git is a file that leads there.
func gitFolder(checkout string) string {
	follow := func(folder, file, prefix string) (string, bool) {
		text, err := os.ReadFile(filepath.Join(folder, file))
		target := strings.TrimSpace(strings.TrimPrefix(string(text), prefix))
		if !filepath.IsAbs(target) {
			target = filepath.Join(folder, target)
		}
		return target, err == nil
	}
	own, isLink := follow(checkout, ".git", "gitdir:")
	if !isLink {
		return filepath.Join(checkout, ".git")
	}
	common, _ := follow(own, "commondir", "")
	return common
}
