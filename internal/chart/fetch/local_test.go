package fetch

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"helm.sh/helm/v3/pkg/chart/loader"
)

func TestLocalFilesAreHelms(t *testing.T) {
	root := writeTree(t, tree{
		"web/Chart.yaml": "\ufeff" + chartYAML("web", "1.0.0-rc.1"), "web/.helmignore": "*.bak\nnotes/\n/top\n", "web/empty": "",
		"web/a.bak": "x", "web/notes/a": "x", "web/top": "x", "web/files/top": "x", "web/files-b": "x", "web/files/Z": "\ufeffx",
		"web/templates/.hidden": "x", "web/templates/a.yaml": "x", "web/charts/db/Chart.yaml": chartYAML("db", "1.0.0"),
		"web/charts/db/b.bak": "x", "common/a": "linked",
	})
	web := filepath.Join(root, "web")
	// Other systems refuse a name that is not UTF-8.
	if runtime.GOOS == "linux" {
		must(t, os.WriteFile(filepath.Join(web, "caf\xe9.bak"), nil, 0o600))
	}
	must(t, os.Symlink("../common", filepath.Join(web, "linked")))
	must(t, os.Symlink("../../common/a", filepath.Join(web, "files", "link")))
	runHelm(t, "package", web, "-d", root)
	archive := filepath.Join(root, "web-1.0.0-rc.1.tgz")
	data, err := os.ReadFile(archive)
	must(t, err)
	padded := filepath.Join(root, "padded.tgz")
	must(t, os.WriteFile(padded, append(data, make([]byte, 100)...), 0o600))

	for _, ref := range []Ref{{Chart: web}, {Chart: web, Root: root}, {Chart: archive}, {Chart: padded, Root: root}} {
		helms, err := loader.Load(ref.Chart)
		must(t, err)
		var want []File
		for _, file := range helms.Raw {
			want = append(want, File(*file))
		}
		got := wantVersion(t, New(Config{}), ref, "1.0.0-rc.1")
		if diff := cmp.Diff(want, got.Files, cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%s: %s", ref.Chart, diff)
		}
		if ref.Chart == archive && got.Digest != digestOf(data) {
			t.Errorf("digest %s", got.Digest)
		}
	}
}

func TestAFoldersDigestFollowsItsFiles(t *testing.T) {
	digest := func(name, text string) string {
		return wantVersion(t, New(Config{}), Ref{Chart: writeTree(t, tree{"Chart.yaml": chartYAML("web", "1.0.0"), name: text})}, "1.0.0").Digest
	}
	// values.yaml is not parsed here, so it may be anything.
	first := digest("values.yaml", "{[")
	if first != digest("values.yaml", "{[") || first == digest("values.yaml", "{") || first == digest("values.yaml{", "[") {
		t.Error("the digest depends on the place, or not on the content")
	}
}

func TestBadLocalCharts(t *testing.T) {
	web, loop := newChart(t, "web", "1.2.0"), newChart(t, "web", "1.2.0")
	must(t, os.Symlink("..", filepath.Join(loop, "templates", "up")))
	huge := writeTree(t, tree{"big": ""})
	must(t, os.Truncate(filepath.Join(huge, "big"), maxFolder.bytes+1))
	wantVersion(t, New(Config{}), Ref{Chart: web, Version: "^1.1"}, "1.2.0")
	for want, ref := range map[string]Ref{
		"does not match":                     {Chart: web, Version: "1.3.0"},
		"no such folder":                     {Chart: filepath.Join(web, "absent")},
		"no Chart.yaml":                      {Chart: t.TempDir()},
		"not gzip":                           {Chart: filepath.Join(web, "Chart.yaml")},
		"no signature":                       {Chart: web, Verify: true},
		"that contains it":                   {Chart: loop},
		"invalid Chart.yaml":                 {Chart: newChart(t, "web", "one")},
		"with big it is larger than 300 MiB": {Chart: huge},
		"no chart is named":                  {},
	} {
		t.Run(want, func(t *testing.T) { _ = wantError(t, New(Config{}), ref, want) })
	}
}

func TestAnArchiveOfEndlessHeadersIsRefused(t *testing.T) {
	const block = 512
	var headers bytes.Buffer
	entry := &tar.Header{Name: "web/a/", Typeflag: tar.TypeDir, PAXRecords: map[string]string{"comment": strings.Repeat("x", mebibyte/2)}}
	must(t, tar.NewWriter(&headers).WriteHeader(entry))
	// Helm counts entries, but not the extended headers before one.
	extended, plain := headers.Bytes()[:headers.Len()-block], headers.Bytes()[headers.Len()-block:]
	for want, header := range map[string][]byte{"more than 50000 tar entries": plain, maxTar.Error(): extended} {
		var member bytes.Buffer
		zipped := gzip.NewWriter(&member)
		_, err := zipped.Write(bytes.Repeat(header, 2*mebibyte/len(header)))
		must(t, err)
		must(t, zipped.Close())
		dir := writeTree(t, tree{"web.tgz": strings.Repeat(member.String(), int(maxTar.bytes/mebibyte))})
		_ = wantError(t, New(Config{}), Ref{Chart: filepath.Join(dir, "web.tgz")}, want)
	}
}

func TestRootConfines(t *testing.T) {
	needs := func(repository string) string {
		return chartYAML("web", "1.0.0") + "dependencies: [{name: db, version: 1.0.0, repository: '" + repository + "'}]"
	}
	other := newChart(t, "db", "1.0.0")
	dir := writeTree(t, tree{
		"other/Chart.yaml": chartYAML("db", "1.0.0"), "mine/file/Chart.yaml": chartYAML("web", "1.0.0"),
		"mine/relative/Chart.yaml": needs("file://../../other"), "mine/absolute/Chart.yaml": needs("file://" + other),
		"mine/linked/Chart.yaml": needs("file://../link"),
	})
	root := filepath.Join(dir, "mine")
	must(t, os.Symlink("../other", filepath.Join(root, "link")))
	must(t, os.Symlink("../../other/Chart.yaml", filepath.Join(root, "file", "a")))
	for chart, want := range map[string]string{
		"../other": "is outside", "relative": "is outside", "absolute": "is outside", "link": "escapes", "file": "escapes", "linked": "escapes",
	} {
		ref := Ref{Chart: filepath.Join(root, chart), BuildDependencies: true}
		wantVersion(t, New(Config{}), ref, "1.0.0")
		ref.Root = root
		_ = wantError(t, New(Config{}), ref, want)
	}
}

// Argo CD before 3.1.6 makes each link absolute when it unpacks a source for a plugin.
func TestAbsoluteLinksAreFollowedInsideTheRoot(t *testing.T) {
	dir := writeTree(t, tree{
		"source/web/Chart.yaml": chartYAML("web", "1.0.0") + "dependencies: [{name: db, version: 1.0.0, repository: file://../linked-db}]",
		"source/web/a.bak":      "ignored", "source/ignore": "*.bak\n.helmignore", "source/common/a": "a", "source/b": "b",
		"source/db/Chart.yaml": chartYAML("db", "1.0.0"), "source-sibling/secret": canary,
	})
	root := filepath.Join(dir, "source")
	for link, target := range map[string]string{
		"linked-web": "web", "linked-db": "db", "web/.helmignore": "ignore", "web/files": "common", "common/b": "b", "../root-link": ".",
	} {
		must(t, os.Symlink(filepath.Join(root, target), filepath.Join(root, link)))
	}
	for _, root := range []string{root, filepath.Join(dir, "root-link")} {
		var got []string
		for _, f := range wantVersion(t, New(Config{}), Ref{Chart: filepath.Join(root, "linked-web"), Root: root, BuildDependencies: true}, "1.0.0").Files {
			got = append(got, f.Name+" "+string(f.Data[:1]))
		}
		if diff := cmp.Diff([]string{"Chart.yaml a", "files/a a", "files/b b", "charts/db-1.0.0/Chart.yaml a"}, got); diff != "" {
			t.Error(diff)
		}
	}

	// The error for a link that leaves does not tell whether its target exists.
	link := filepath.Join(root, "common", "c")
	for target, want := range map[string]string{
		"../source-sibling/secret": "path escapes from parent", "../absent": "path escapes from parent", "web": "leads to a folder that contains it",
	} {
		must(t, os.Symlink(filepath.Join(root, target), link))
		_ = wantError(t, New(Config{}), Ref{Chart: filepath.Join(root, "web"), Root: root}, want)
		must(t, os.Remove(link))
	}
}
