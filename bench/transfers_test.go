//go:build bench

package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	ct "github.com/editionsync/editionsync/internal/catalogtest"
	"github.com/editionsync/editionsync/internal/lake/duck"
	"github.com/editionsync/editionsync/internal/pack"
	"github.com/editionsync/editionsync/transfer"
)

func s5cmd(endpoint, from, to string) *exec.Cmd {
	return command("s5cmd", "--endpoint-url", endpoint, "--numworkers", "32", "--log", "error", "cp", from, to)
}

// rclone is told to skip each check and request that it can.
func rclone(endpoint, from, to string) *exec.Cmd {
	return command("rclone", "copy", from, to, "--config", "", "--s3-provider", "Minio", "--s3-endpoint", endpoint, "--s3-env-auth",
		"--transfers", "32", "--fast-list", "--no-check-dest", "--ignore-checksum", "--s3-disable-checksum",
		"--s3-no-head", "--s3-no-check-bucket", "--use-server-modtime", "--s3-upload-cutoff", "64M", "--s3-chunk-size", "16M")
}

func publish(t *testing.T, store string, w workload) cost {
	measure(t, command("publish", "-s", store, "init"))
	return measure(t, command("publish", "-s", store, "add", w.dir))
}

// pull races a cold host against the peers' bare copy of the plain files. With hashed, each
// peer runs again, followed by SHA-256 and a sync.
func pull(t *testing.T, title string, l *link, w workload, hashed bool) []cost {
	publish(t, l.store(l.server, title), w)
	dir, remote := filepath.Join(t.TempDir(), "host"), l.bucket+"/"+title+"/products"
	into := func(cmds ...*exec.Cmd) cost {
		defer func() { ct.Must(t, os.RemoveAll(dir)) }()
		defer w.checkCopy(t, dir)
		return measure(t, cmds...)
	}
	contenders := []contender{{"syncd", func(e string) cost {
		return into(command("syncd", "--once", "--store", l.store(e, title), "--dir", dir))
	}}}
	peers := []struct {
		name string
		copy func(endpoint string) *exec.Cmd
	}{
		{"s5cmd", func(e string) *exec.Cmd { return s5cmd(e, "s3://"+remote+"/*", dir+"/products/") }},
		{"rclone", func(e string) *exec.Cmd { return rclone(e, ":s3:"+remote, dir+"/products") }},
	}
	for _, peer := range peers {
		contenders = append(contenders, contender{peer.name, func(e string) cost { return into(peer.copy(e)) }})
	}
	if hashed {
		for _, peer := range peers {
			contenders = append(contenders, contender{peer.name + ", SHA-256, sync", func(e string) cost {
				return into(peer.copy(e), command("rclone", "hashsum", "sha256", dir, "--config", ""), command("sync", "-f", dir))
			}})
		}
	}
	return race(title, l, contenders...)
}

func TestA_PullSmallProducts(t *testing.T) {
	got := pull(t, "A", newMinIO(t), small(t, 200), false)
	peer := fastest(got[1:])
	report("A: %.1f times the peer's speed, 1/%.0f of its bytes", ratio(peer.wall, got[0].wall), ratio(peer.bytes, got[0].bytes))
}

func TestB_PullOverASlowLink(t *testing.T) {
	got := pull(t, "B", newMinIO(t).slowed(t, 30*time.Millisecond, 200e6), small(t, 20), false)
	report("B: %.1f times the peer's speed", ratio(fastest(got[1:]).wall, got[0].wall))
}

func TestC_PullACensus(t *testing.T) {
	got := pull(t, "C", newMinIO(t), census(t), true)
	report("C: %.2f of the time of the peer with SHA-256 and sync, %.2f of the bare peer's", ratio(got[0].wall, fastest(got[3:]).wall), ratio(got[0].wall, fastest(got[1:3]).wall))
}

func upload(t *testing.T, title string, w workload) {
	l := newMinIO(t)
	remote := l.bucket + "/up/products"
	checked := func(c cost) cost {
		store, err := transfer.Open(t.Context(), l.store(l.server, "up"), transfer.Options{})
		ct.Must(t, err)
		defer func() { _ = store.Close() }()
		for _, m := range w.manifests {
			ct.Must(t, transfer.Present(t.Context(), store, m))
		}
		measure(t, command("s5cmd", "--endpoint-url", l.server, "--log", "error", "rm", "s3://"+l.bucket+"/up/*"))
		return c
	}
	got := race(title, l,
		contender{"publish", func(e string) cost { return checked(publish(t, l.store(e, "up"), w)) }},
		contender{"s5cmd", func(e string) cost { return checked(measure(t, s5cmd(e, w.dir+"/products/", "s3://"+remote+"/"))) }},
		contender{"rclone", func(e string) cost { return checked(measure(t, rclone(e, w.dir+"/products", ":s3:"+remote))) }})
	report("%s: %.2f of the peer's time", title, ratio(got[0].wall, fastest(got[1:]).wall))
}

func TestD_UploadSmallProducts(t *testing.T) { upload(t, "D (A)", small(t, 200)) }

func TestD_UploadACensus(t *testing.T) { upload(t, "D (C)", census(t)) }

func TestF_Deltas(t *testing.T) {
	db, dir, builder := openDuck(t), t.TempDir(), ct.NewBuilder(t)
	writeCodes(t, db, dir+"/base", 60e6)
	base := builder.Next("geo", ct.WithFile("metadata.duckdb", ct.Read(t, dir+"/base")))
	const scattered = "position % 1000 = 0"
	for name, rows := range map[string]string{
		"clustered": "position - 50000 BETWEEN 0 AND (SELECT count(*) / 1000 FROM m.code)", "scattered": scattered, "rebuilt": scattered,
	} {
		path := filepath.Join(dir, name)
		ct.Write(t, path, ct.Read(t, dir+"/base"))
		ct.Must(t, db.Attach(t.Context(), path, "m"))
		ct.Must(t, db.Exec(t.Context(), "UPDATE m.code SET name_en = name_en || ' (revised)' WHERE "+rows))
		if name == "rebuilt" {
			path += "-copy"
			ct.Must(t, db.Exec(t.Context(), "ATTACH "+duck.Text(path)+" AS fresh; COPY FROM DATABASE m TO fresh; DETACH fresh"))
		}
		ct.Must(t, db.Detach(t.Context(), "m"))
		next := builder.Next("geo", ct.On(base), ct.WithFile("metadata.duckdb", ct.Read(t, path)))
		store, host := filepath.Join(dir, name+"-store"), filepath.Join(dir, name+"-host")
		measure(t, command("publish", "-s", store, "init"))
		for _, e := range []ct.Edition{base, next} {
			measure(t, command("publish", "-s", store, "add", e.Path))
			_ = os.Remove(filepath.Join(store, next.Ref().Dir(), "metadata.duckdb")) // so that the host cannot fall back
			measure(t, command("syncd", "--once", "--store", store, "--dir", host))
		}
		full := int64(len(ct.Read(t, filepath.Join(store, pack.Key(next.Ref())))))
		sent := full
		if info, err := os.Stat(filepath.Join(store, pack.DeltaKey(next.Ref()))); err == nil {
			sent = info.Size()
		}
		report("F, %s: %.2f of the full pack's %.1f MB", name, ratio(sent, full), float64(full)/1e6)
	}
}

func TestSealingBesideItsHashingFloor(t *testing.T) {
	var seals, floors []time.Duration
	for i := range runs {
		dir := filepath.Join(t.TempDir(), fmt.Sprint(i))
		measure(t, command("publish", "sample", dir, "--products", "19"))
		// MD5 is the slowest of the three digests, so no seal can be faster.
		floors = append(floors, measure(t, command("rclone", "hashsum", "md5", dir, "--config", "")).wall)
		seals = append(seals, measure(t, command("publish", "seal", dir)).wall)
	}
	report("sealing 20 small products: %.2f s; MD5 alone: %.2f s", median(seals).Seconds(), median(floors).Seconds())
}
