package decrypt

import "testing"

func TestDetect(t *testing.T) {
	const value = "ENC[AES256_GCM,data:AbC+/w==,iv:AAAA,tag:AAAA,type:str]"
	cases := map[string]Format{
		"":                                FormatNone,
		"sops:\n  version: 3.9.0\n":       FormatNone,
		`{"sops": {"mac": "address"}}`:    FormatNone,
		"sops_version=3\n":                FormatNone,
		"# was: " + value + "\na: 1\n":    FormatNone,
		"help: values look like " + value: FormatNone,
		"example: ENC[AES256_GCM,data:...,iv:...]\n": FormatNone,
		"pattern: 'ENC[AES256_GCM,'\n":               FormatNone,
		"\x00\x01binary":                             FormatNone,
		fixture(t, "git-crypt.key"):                  FormatNone,
		"a: " + value:                                FormatSOPS,
		"a:\n  - " + value:                           FormatSOPS,
		`{"a":["` + value + `"]}`:                    FormatSOPS,
		"#" + value:                                  FormatSOPS,
		value:                                        FormatSOPS,
		"a: ENC[AES256_GCM,data:Ab\n":                FormatSOPS,
		"{a: see ENC[AES256_GCM, b: \"" + value + "\"}\n": FormatSOPS,
		fixture(t, "git-crypt.yaml"):                      FormatGitCrypt,
		"\x00GITC":                                        FormatGitCrypt,
	}
	for name := range formats {
		cases[fixture(t, name)] = FormatSOPS
	}
	for text, want := range cases {
		if got := Detect([]byte(text)); got != want {
			t.Errorf("Detect(%q) = %q, want %q", text, got, want)
		}
	}
}

func BenchmarkDetectPlain(b *testing.B) {
	var data []byte
	for len(data) < 16<<20 {
		data = append(data, "- name: ENCODING\n  value: some ordinary text\n"...)
	}
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		if Detect(data) != FormatNone {
			b.Fatal("plain values taken for ciphertext")
		}
	}
}
