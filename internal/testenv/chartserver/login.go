package chartserver

import (
	"crypto/rand"
	"fmt"
	"net/http"
)

func protect(options Options, next http.Handler) http.Handler {
	loggedIn := func(r *http.Request) bool {
		username, password, _ := r.BasicAuth()
		return options.Username == "" && options.Password == "" || username == options.Username && password == options.Password
	}
	token := rand.Text()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case options.Token && r.URL.Path == "/token" && loggedIn(r):
			_, _ = fmt.Fprintf(w, `{"token": %q}`, token)
		case options.Token && r.Header.Get("Authorization") != "Bearer "+token:
			scheme := "http"
			if r.TLS != nil {
				scheme = "https"
			}
			refuse(w, fmt.Sprintf(`Bearer realm="%s://%s/token",service="chartserver"`, scheme, r.Host))
		case !options.Token && !loggedIn(r):
			refuse(w, `Basic realm="chartserver"`)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func refuse(w http.ResponseWriter, challenge string) {
	w.Header().Set("WWW-Authenticate", challenge)
	w.WriteHeader(http.StatusUnauthorized)
}
