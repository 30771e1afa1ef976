package decrypt

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"
	"testing"
	"unicode/utf16"

	"github.com/getsops/sops/v3/logging"
	"github.com/google/go-cmp/cmp"
)

const jsonPlain = `{
	"db": {
		"port": 5432,
		"tls": true,
		"hosts": [
			"a",
			"b"
		],
		"gone": null,
		"password": "CANARY-sops-7f3a9c"
	}
}
`

// formats maps each fixture for age1.key to what the sops command prints for it.
var formats = map[string]Plain{
	"age.yaml":       {Text: []byte(dbPlain)},
	"age.json":       {Text: []byte(jsonPlain)},
	"age.ini":        {Text: []byte("[db]\npassword = CANARY-ini-3e71\n")},
	"age.bin":        {Text: []byte("CANARY-bin-d27e\n")},
	"raw.bin":        {Text: []byte("\x00\xff\r\nCANARY")},
	"partial.yaml":   {Text: []byte("user: CANARY-clear\npassword: CANARY-partial\n")},
	"documents.yaml": {Text: []byte("# CANARY-comment\na: 1\n---\nb: 2\n")},
	"age.env":        {Text: []byte("API_TOKEN=CANARY-env-90c1\n"), Dotenv: map[string]string{"API_TOKEN": "CANARY-env-90c1"}},
	"rich.env": {
		Text:   []byte("# CANARY-comment\nPEM=a\\nb\nEMPTY=\nURL=x=1\nHOST_unencrypted=db\r\n"),
		Dotenv: map[string]string{"PEM": "a\nb", "EMPTY": "", "URL": "x=1", "HOST_unencrypted": "db\r"},
	},
}

func withAge1(t testing.TB) *Decryptor { return New(Config{AgeKey: fixture(t, "age1.key")}) }

func crlf(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }

func utf16LE(text string) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
		out = append(out, byte(unit), byte(unit>>8))
	}
	return string(out)
}

func TestFormatsHoweverSaved(t *testing.T) {
	savings := map[string]func(string) string{
		"as written":   func(s string) string { return s },
		"CRLF":         crlf,
		"BOM":          func(s string) string { return "\ufeff" + s },
		"BOM and CRLF": func(s string) string { return "\ufeff" + crlf(s) },
		"UTF-16":       func(s string) string { return utf16LE(crlf(s)) },
	}
	d := withAge1(t)
	for file, want := range formats {
		for how, save := range savings {
			t.Run(file+"/"+how, func(t *testing.T) {
				got, err := d.SOPS(t.Context(), "values.yaml", []byte(save(fixture(t, file))))
				if err != nil {
					t.Fatal(err)
				}
				if diff := cmp.Diff(want, got); diff != "" {
					t.Error(diff)
				}
			})
		}
	}
}

func TestJSONNameMeansNotBinary(t *testing.T) {
	got, err := withAge1(t).SOPS(t.Context(), "dir/secret.json", []byte(fixture(t, "age.bin")))
	if want := "{\n\t\"data\": \"CANARY-bin-d27e\\n\"\n}\n"; err != nil || string(got.Text) != want {
		t.Errorf("got %q, %v; want %q", got.Text, err, want)
	}
}

func TestChangedFiles(t *testing.T) {
	for name, c := range map[string]struct{ file, pattern, replacement, reason string }{
		"value removed":      {"age.yaml", `(?m)^ +tls: .*\n`, "", "MAC does not match"},
		"list reordered":     {"age.yaml", `( +- ENC.*\n)( +- ENC.*\n)`, "$2$1", "MAC does not match"},
		"value altered":      {"age.yaml", `(password: ENC\[AES256_GCM,data:)`, "${1}AAAA", "the value at db.password"},
		"key renamed":        {"age.yaml", `password:`, "secret:", "the value at db.secret"},
		"plain value added":  {"age.yaml", `^`, "extra: CANARY-added\n", "the value at extra"},
		"number added":       {"age.yaml", `^`, "extra: 1\n", "a value was added"},
		"retyped as int":     {"age.yaml", `(password: .*type:)str`, "${1}int", "the value at db.password"},
		"retyped as bytes":   {"age.yaml", `(password: .*type:)str`, "${1}bytes", "cannot decrypt"},
		"retyped as comment": {"age.yaml", `(password: .*type:)str`, "${1}comment", "MAC does not match"},
		"MAC removed":        {"age.yaml", `(?m)^ +mac: .*\n`, "", "MAC does not match"},
		"date changed":       {"age.yaml", `lastmodified: "2`, `lastmodified: "1`, "MAC does not match"},
		"date invalid":       {"age.yaml", `lastmodified: .*`, "lastmodified: CANARY", "metadata is damaged"},
		"wrapped key broken": {"age.yaml", `(BEGIN AGE.*\n +)`, "${1}!", "entry in the sops metadata is damaged"},
		"metadata gone":      {"age.yaml", `(?s)sops:.*`, "", "no usable sops metadata"},
		"clear value edited": {"partial.yaml", `CANARY-clear`, "CANARY-evil", "MAC does not match"},
		"document dropped":   {"documents.yaml", `(?s)\n---\n.*`, "\n", "MAC does not match"},
		"unknown anchor":     {"age.yaml", `^`, "a: *CANARY\n", "not valid YAML"},
		"YAML syntax":        {"age.yaml", `    tls:`, "\tCANARY:", "not valid YAML (line "},
		"duplicate key":      {"age.yaml", `^`, "CANARY: 1\nCANARY: 2\n", "(line 2)"},
		"JSON syntax":        {"age.json", `"tls"`, "CANARY", "not valid JSON (line 4)"},
		"dotenv syntax":      {"age.env", `\nsops_lastmodified`, "\nCANARY\nsops_lastmodified", "not valid dotenv (line 4)"},
		"INI syntax":         {"age.ini", `\[sops\]`, "CANARY\n[sops]", "damaged"},
		"dotenv cut":         {"age.env", `(?s)sops_.*`, "", "no usable sops metadata"},
		"threshold of one":   {"groups.yaml", `shamir_threshold: 2`, "shamir_threshold: 1", "threshold of 1 for 3"},
	} {
		t.Run(name, func(t *testing.T) {
			changed := regexp.MustCompile(c.pattern).ReplaceAllString(fixture(t, c.file), c.replacement)
			wantRefusal(t, withAge1(t), changed, c.reason)
		})
	}
}

func TestEveryTruncationFails(t *testing.T) {
	d := withAge1(t)
	for _, name := range []string{"age.yaml", "age.json", "age.env", "age.bin", "age.ini"} {
		t.Run(name, func(t *testing.T) {
			file := fixture(t, name)
			firstValue := strings.Index(file, string(sopsValueStart)) + len(sopsValueStart)
			for n := range strings.LastIndex(file, "version") {
				wantRefusal(t, d, file[:n])
				if n >= firstValue && Detect([]byte(file[:n])) != FormatSOPS {
					t.Fatalf("not detected: %q", file[:n])
				}
			}
		})
	}
}

// Some bytes, such as those of a recipient's name, matter to nothing; no byte may alter the secret.
func TestEveryByteCorrupted(t *testing.T) {
	const noise = "\n\x00*[{\"#=: A"
	d := withAge1(t)
	secret := regexp.MustCompile(`CANARY[\w-]+`)
	for _, name := range []string{"age.yaml", "age.json", "age.env", "age.ini"} {
		file, want := fixture(t, name), secret.Find(formats[name].Text)
		for i := range len(file) {
			changed := []byte(file)
			changed[i] = noise[i%len(noise)]
			plain, err := d.SOPS(t.Context(), name, changed)
			switch {
			case errors.Is(err, context.DeadlineExceeded), err == nil && string(secret.Find(plain.Text)) != string(want):
				t.Errorf("%s, byte %d: got %q, %v", name, i, plain.Text, err)
			case err != nil && strings.Contains(err.Error(), "CANARY"):
				t.Errorf("%s, byte %d: the error quotes plaintext: %v", name, i, err)
			}
		}
	}
}

func TestInputThatIsNotSOPS(t *testing.T) {
	for _, text := range []string{"", "password: CANARY\n", "sops:\n  version: 3.9.0\n"} {
		if _, err := withAge1(t).SOPS(t.Context(), "a.yaml", []byte(text)); !errors.Is(err, ErrPlaintext) {
			t.Errorf("%q: got %v, want ErrPlaintext", text, err)
		}
	}
	wantRefusal(t, withAge1(t), fixture(t, "git-crypt.yaml"), "set decrypt to git-crypt")
}

func TestExpansionLimits(t *testing.T) {
	bomb := "a0: &a0 [x, x]\n"
	for i := 1; i < 60; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
	}
	file := fixture(t, "age.yaml")
	for name, c := range map[string]struct{ file, reason string }{
		"alias bomb":               {bomb + file, "aliases expand past the limit"},
		"bomb in a later document": {file + "---\n" + bomb, "aliases expand past the limit"},
		"bomb, metadata quoted":    {strings.Replace(file, "sops:", `"sops":`, 1) + "---\n" + bomb, "aliases expand past the limit"},
		"long string repeated":     {"a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a,", 20) + "]\n" + file, "aliases expand past the limit"},
		"cycle":                    {file + "---\na: &a [*a]\n", "nested past the limit"},
		"deep YAML":                {"a: " + strings.Repeat("[", 200) + strings.Repeat("]", 200) + "\n" + file, "nested past the limit"},
		"deep JSON":                {`{"a":` + strings.Repeat("[", 1<<20) + fixture(t, "age.json"), "not valid JSON"},
	} {
		t.Run(name, func(t *testing.T) { wantRefusal(t, withAge1(t), c.file, c.reason) })
	}
}

func TestKeyGroups(t *testing.T) {
	file, age1, age2, pgp := fixture(t, "groups.yaml"), fixture(t, "age1.key"), fixture(t, "age2.key"), fixture(t, "pgp.key")
	wantPlain(t, New(Config{AgeKey: age1 + age2}), file, tokenPlain)
	wantPlain(t, New(Config{AgeKey: age2, PGPKey: pgp}), file, tokenPlain)

	_, err := New(Config{AgeKey: age2}).SOPS(t.Context(), "", []byte(file))
	want := regexp.MustCompile(`^the SOPS file needs 2 of its 3 key groups, and 1 could be decrypted:
  group 1:
    age age1\w+: the configured age key does not match
  group 2: decrypted
  group 3:
    PGP [0-9A-F]{40}: no PGP key is configured
Give access .*$`)
	if keyErr, ok := errors.AsType[*KeyError](err); !ok || !want.MatchString(keyErr.Error()) {
		t.Errorf("got:\n%v", err)
	}
}

func TestCancelledCall(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := withAge1(t).SOPS(ctx, "", []byte(fixture(t, "age.yaml"))); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want context.Canceled", err)
	}
}

func TestConcurrentDecryptorsDoNotMix(t *testing.T) {
	one := New(Config{AgeKey: fixture(t, "age1.key"), PGPKey: fixture(t, "pgp.key")})
	two := New(Config{AgeKey: fixture(t, "age2.key")})
	var wg sync.WaitGroup
	for range 8 {
		for file, owner := range map[string]*Decryptor{"age.yaml": one, "pgp.yaml": one, "age2.yaml": two} {
			data := []byte(fixture(t, file))
			for _, d := range []*Decryptor{one, two} {
				wg.Go(func() {
					if _, err := d.SOPS(t.Context(), file, data); (err == nil) != (d == owner) {
						t.Errorf("%s: own key %t, error %v", file, d == owner, err)
					}
				})
			}
		}
	}
	wg.Wait()
}

func TestLoggersAreSilent(t *testing.T) {
	if logging.Loggers["SOPS"] == nil {
		t.Fatal("sops no longer registers its logger here")
	}
	for name, logger := range logging.Loggers {
		if logger.Out != io.Discard {
			t.Errorf("logger %s has an output", name)
		}
	}
}

func FuzzSOPS(f *testing.F) {
	for name := range formats {
		f.Add([]byte(fixture(f, name)))
	}
	d := withAge1(f)
	f.Fuzz(func(t *testing.T, data []byte) {
		plain, err := d.SOPS(t.Context(), "values.yaml", data)
		if err != nil && plain.Text != nil {
			t.Errorf("a result beside the error %v", err)
		}
		if err != nil && strings.Contains(err.Error(), "CANARY") && !strings.Contains(string(data), "CANARY") {
			t.Errorf("the error quotes plaintext: %v", err)
		}
	})
}
