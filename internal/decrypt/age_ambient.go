package decrypt

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	sopsage "github.com/getsops/sops/v3/age"
	"github.com/google/shlex"
)

// ambientAgeKeys lists the places where the sops command finds age keys.
// Commands come last, so that none runs when a stored key will do.
func ambientAgeKeys(ctx context.Context, recipient string) []func() ageKeyring {
	var keyrings []func() ageKeyring
	add := func(origin string, read func() ([]byte, error)) {
		keyrings = append(keyrings, func() ageKeyring {
			text, err := read()
			if err != nil {
				return ageKeyring{problems: []string{fmt.Sprintf("%s: %v", origin, err)}}
			}
			return parseAgeKeys(origin, string(text))
		})
	}

	if text := os.Getenv(sopsage.SopsAgeKeyEnv); text != "" {
		add(sopsage.SopsAgeKeyEnv, func() ([]byte, error) { return []byte(text), nil })
	}
	for _, variable := range []string{sopsage.SopsAgeKeyFileEnv, sopsage.SopsAgeSshPrivateKeyFileEnv} {
		if path := os.Getenv(variable); path != "" {
			add(variable, func() ([]byte, error) { return readKeyFile(path) })
		}
	}
	for _, path := range defaultAgeKeyFiles() {
		if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
			add(path, func() ([]byte, error) { return readKeyFile(path) })
		}
	}
	for _, variable := range []string{sopsage.SopsAgeKeyCmdEnv, sopsage.SopsAgeSshPrivateKeyCmdEnv} {
		if line := os.Getenv(variable); line != "" {
			add(variable, func() ([]byte, error) { return runKeyCommand(ctx, line, recipient) })
		}
	}
	return keyrings
}

func defaultAgeKeyFiles() []string {
	var paths []string
	dir, err := os.UserConfigDir()
	if xdg := os.Getenv("XDG_CONFIG_HOME"); xdg != "" && runtime.GOOS == "darwin" {
		dir, err = xdg, nil // sops honours it there, and Go does not.
	}
	if err == nil {
		paths = append(paths, filepath.Join(dir, filepath.FromSlash(sopsage.SopsAgeKeyUserConfigPath)))
	}
	if home, err := os.UserHomeDir(); err == nil {
		paths = append(paths, filepath.Join(home, ".ssh", "id_ed25519"), filepath.Join(home, ".ssh", "id_rsa"))
	}
	return paths
}

// readKeyFile keeps the path out of its error: people put the key itself in the variable meant for its path.
func readKeyFile(path string) ([]byte, error) {
	text, err := os.ReadFile(path) //nolint:gosec // The operator's environment names the file.
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, pathErr.Err
	}
	return text, err
}

// runKeyCommand reports neither the command line nor its output, as either may hold a key.
func runKeyCommand(ctx context.Context, line, recipient string) ([]byte, error) {
	args, err := shlex.Split(line)
	if err != nil || len(args) == 0 {
		return nil, errors.New("not a valid command line")
	}
	stdout, _, err := runDetached(ctx, args, "", sopsage.SopsAgeRecipientEnv+"="+recipient)
	return stdout, err
}
