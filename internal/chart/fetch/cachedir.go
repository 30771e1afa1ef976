package fetch

import (
	"os"
	"path/filepath"
)

// EnvCacheDir overrides DefaultCacheDir; set and empty, it turns the cache off.
const EnvCacheDir = "HELMBRIDGE_CACHE_DIR"

// DefaultCacheDir is helmbridge's folder in the user's cache, or "" if there is none.
func DefaultCacheDir() string {
	if dir, set := os.LookupEnv(EnvCacheDir); set {
		return dir
	}
	base, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(base, "helmbridge")
}
