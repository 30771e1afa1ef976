package cache

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAnyDamageIsAMissAndHeals(t *testing.T) {
	c, want := New(t.TempDir(), 1<<20), Entry{Label: "etag", Data: []byte("content")}
	c.Put("key", want)
	c.Put("other", want)
	whole, err := os.ReadFile(c.path("key"))
	must(t, err)
	misplaced, err := os.ReadFile(c.path("other"))
	must(t, err)

	damages := [][]byte{misplaced}
	for i := range whole {
		flipped := bytes.Clone(whole)
		flipped[i] ^= 1
		damages = append(damages, flipped, whole[:i])
	}
	for _, damaged := range damages {
		must(t, os.WriteFile(c.path("key"), damaged, 0o600))
		if got, ok := c.Get("key"); ok {
			t.Fatalf("%q was read as %q", damaged, got)
		}
	}
	c.Put("key", want)
	if got, _ := c.Get("key"); got.Label != want.Label || !bytes.Equal(got.Data, want.Data) {
		t.Errorf("got %q", got)
	}
}

func TestWithoutAUsableFolderNothingIsKept(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(file, nil, 0o600))
	for _, dir := range []string{"", filepath.Join(file, "below")} {
		c := New(dir, 1<<20)
		c.Put("key", Entry{Data: []byte("x")})
		if _, ok := c.Get("key"); ok {
			t.Errorf("%q kept an entry", dir)
		}
	}
}

func TestTheLeastRecentlyUsedMakeRoom(t *testing.T) {
	const size = 200_000
	c := New(t.TempDir(), size)
	for i := range 100 {
		key := strconv.Itoa(i)
		c.Put(key, Entry{Data: make([]byte, 10_000)})
		must(t, os.Chtimes(c.path(key), time.Time{}, time.Unix(int64(1e9+i), 0)))
		if _, ok := c.Get("0"); !ok {
			t.Fatalf("the entry in use was gone after %d others", i)
		}
		if listing, _ := os.ReadDir(c.dir); len(listing)*10_000 > size {
			t.Fatalf("%d entries", len(listing))
		}
	}
	_, oldest := c.Get("1")
	if _, newest := c.Get("99"); oldest || !newest {
		t.Errorf("kept the oldest: %t, the newest: %t", oldest, newest)
	}
}

func TestOnlyAbandonedPartialFilesAreSwept(t *testing.T) {
	c := New(t.TempDir(), 1<<20)
	must(t, os.MkdirAll(c.dir, 0o700))
	files := []struct {
		name string
		age  time.Duration
		kept bool
	}{{"killed.partial", time.Hour, false}, {"busy.partial", 0, true}, {"foreign.txt", time.Hour, true}}
	for _, file := range files {
		must(t, os.WriteFile(filepath.Join(c.dir, file.name), nil, 0o600))
		must(t, os.Chtimes(filepath.Join(c.dir, file.name), time.Time{}, time.Now().Add(-file.age)))
	}
	c.Put("key", Entry{})
	for _, file := range files {
		if _, err := os.Stat(filepath.Join(c.dir, file.name)); (err == nil) != file.kept {
			t.Errorf("%s: %v", file.name, err)
		}
	}
}

func TestWritersThatShareOnlyTheFolderNeverMix(t *testing.T) {
	dir := t.TempDir()
	var writers sync.WaitGroup
	for _, letter := range []string{"a", "b", "c", "d"} {
		writers.Go(func() {
			c := New(dir, 1<<20)
			for range 50 {
				c.Put("key", Entry{Label: letter, Data: bytes.Repeat([]byte(letter), 50_000)})
				if got, ok := c.Get("key"); !ok || bytes.Count(got.Data, []byte(got.Label)) != 50_000 {
					t.Errorf("read a missing or mixed entry: %t, %q", ok, got.Label)
				}
			}
		})
	}
	writers.Wait()
}
