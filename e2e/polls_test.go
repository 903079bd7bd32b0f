package e2e

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	ct "github.com/editionsync/editionsync/internal/catalogtest"
)

func TestAPollDoesNotWaitForTheConnectionsOfStalledDownloads(t *testing.T) {
	d := newDesk(t)
	d.run("publish", "-s", "store", "init")
	d.add("store", ct.NewBuilder(t).Next("cpi", ct.WithFile("metadata.duckdb", ct.Filler("large", 16<<20))))
	var stalled, polls atomic.Int64
	origin := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		laterPart := strings.HasSuffix(r.URL.Path, ".pack") && !strings.HasPrefix(r.Header.Get("Range"), "bytes=0-")
		if laterPart || strings.HasSuffix(r.URL.Path, ".parquet") {
			stalled.Add(1)
			<-r.Context().Done()
			stalled.Add(-1)
			return
		}
		if strings.HasSuffix(r.URL.Path, "CURRENT") {
			polls.Add(1)
		}
		http.FileServer(http.Dir(d.path("store"))).ServeHTTP(w, r)
	}))
	t.Cleanup(origin.Close)
	d.start("syncd", "--store", origin.URL, "--dir", "host", "--interval", "20ms", "--concurrency", "1")
	d.until("a data file and four ranges of the pack are stalled at once", func() bool { return stalled.Load() >= 5 })
	before := polls.Load()
	d.until("the host polls on", func() bool { return polls.Load() > before+2 && stalled.Load() >= 5 })
}
