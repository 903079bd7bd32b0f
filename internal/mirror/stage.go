package mirror

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/editionsync/editionsync/edition"
	"github.com/editionsync/editionsync/internal/document"
	"github.com/editionsync/editionsync/internal/durable"
	"github.com/editionsync/editionsync/internal/signature"
	"github.com/editionsync/editionsync/internal/versioning"
	"github.com/editionsync/editionsync/inventory"
	"github.com/editionsync/editionsync/transfer"
)

// A stager puts what the host lacks of an edition into a private directory, verified. That
// directory is laid out like the product's, so installing it takes only renames.
type stager struct {
	dir         layout
	store       transfer.Getter
	downloaded  *atomic.Int64
	docs, local inventory.Source
	tiers       []edition.Tier
	trust       signature.Trust
	reader      versioning.Reader
	meter       *transfer.Meter
	packs       *packOffer
	log         *slog.Logger
	room        *room
	slots       [purposes]chan struct{} // files in flight
}

// source does not count a prefetch, since the metrics must not show even the size of what is embargoed.
func (s *stager) source(w wish) transfer.Getter {
	if w.purpose == forPrefetch {
		return s.store
	}
	return countingGetter{s.store, s.downloaded}
}

func (s *stager) stage(ctx context.Context, w wish) error {
	m, err := inventory.ReadManifest(ctx, s.local, w.product, w.record())
	if ctx.Err() != nil {
		return ctx.Err()
	}
	installed := err == nil
	if !installed {
		if m, err = s.stageManifest(ctx, w); err != nil {
			return err
		}
	}
	if err := s.reader.Check(m.Manifest); err != nil && w.purpose != forRepair {
		return err
	}
	base := m
	if w.base != w.target {
		base = s.served(ctx, w)
	}
	lacking, err := s.lacking(ctx, w, m.Manifest, base.Manifest)
	if err != nil {
		return err
	}
	wanted := map[string]bool{manifestPath(w): !installed}
	if w.signed && !installed {
		path := string(w.Edition) + "/" + edition.SignatureName
		if wanted[path], err = s.stageSignature(ctx, m, filepath.Join(s.dir.staging(w.Manifest), path)); err != nil {
			return err
		}
	}
	for _, f := range lacking {
		wanted[m.ProductPath(f)] = true
	}
	if err := keepOnly(s.dir.staging(w.Manifest), wanted); err != nil {
		return err
	}
	release, err := s.room.claim(w, m.Manifest, lacking)
	if err != nil {
		return err
	}
	defer release()
	return s.fetch(ctx, w, m, base, lacking)
}

// manifestPath is the manifest's place in a product's directory.
func manifestPath(w wish) string { return string(w.Edition) + "/" + edition.ManifestName }

// stageManifest prefers the copy that an earlier run staged, so that a restart costs a release no request.
func (s *stager) stageManifest(ctx context.Context, w wish) (edition.Sealed, error) {
	path := filepath.Join(s.dir.staging(w.Manifest), manifestPath(w))
	if m, err := inventory.ReadManifest(ctx, document.File(path), w.product, w.record()); err == nil {
		return m, nil
	}
	m, err := inventory.ReadManifest(ctx, s.docs, w.product, w.record())
	if err != nil {
		return m, err
	}
	return m, durable.Stage(path, m.Bytes, durable.ReadOnly)
}

// stageSignature keeps a manifest's signature for those who copy from this host. The root vouches for
// the edition, so one that is missing or does not count is left out, and stops nothing.
func (s *stager) stageSignature(ctx context.Context, m edition.Sealed, path string) (bool, error) {
	subject := signature.Manifest(m)
	if kept, err := s.trust.Fetch(ctx, document.File(path), subject); err == nil && signature.SignedBy(kept) != "" {
		return true, nil
	}
	signed, err := s.trust.Fetch(ctx, s.docs, subject)
	if _, refused := errors.AsType[*edition.Refusal](err); refused || (err == nil && signed == nil) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	return true, durable.Stage(path, signed, durable.ReadOnly)
}

// served is the manifest of the product's served edition, or the zero Sealed. Without it, no file is trusted.
func (s *stager) served(ctx context.Context, w wish) edition.Sealed {
	if w.base.Edition == "" {
		return edition.Sealed{}
	}
	base, _ := inventory.ReadManifest(ctx, s.local, w.product, w.base.record())
	return base
}

// lacking lists the files of the host's tiers that the served tree does not have whole.
func (s *stager) lacking(ctx context.Context, w wish, m, base *edition.Manifest) ([]edition.File, error) {
	served := map[string]string{}
	if base != nil {
		for _, f := range base.Files {
			served[base.Key(f)] = f.Digests.SHA256
		}
	}
	var lacking []edition.File
	for _, f := range m.Files {
		if !slices.Contains(s.tiers, f.Tier) {
			continue
		}
		key := m.Key(f)
		sha256, isServed := served[key]
		if isServed && sha256 != f.Digests.SHA256 {
			return nil, edition.Refuse("immutable", "%s lists %s with other bytes than the served edition does", w.ref(), key).
				WithCure("a data file never changes: rebuild the edition with a new file")
		}
		// What is served was hashed on its way in. Anything else has lain unread, or is not ours.
		sink := io.Discard
		if isServed && !w.suspect {
			sink = nil
		}
		// A file that cannot be read is replaced like one that is wrong.
		if checkFile(ctx, s.dir.key(key), f, sink) != nil {
			lacking = append(lacking, f)
		}
	}
	return lacking, ctx.Err()
}

// checkFile fails unless path holds the file. It reads the bytes into sink; with no sink, the size is enough.
func checkFile(ctx context.Context, path string, f edition.File, sink io.Writer) error {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return edition.Missing(path)
	case err != nil:
		return err
	case !info.Mode().IsRegular() || info.Size() != f.Size:
		return &edition.Damage{Key: path, Reason: fmt.Sprintf("is not a file of %d bytes", f.Size)}
	case sink == nil:
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	return pour(ctx, sink, edition.CheckedReader(durable.SparseReader(file, f.Size), path, f.Size, f.Digests))
}

// keepOnly clears the staging directory of all that this run will not verify, since all of it gets installed.
func keepOnly(staging string, wanted map[string]bool) error {
	found, err := filesUnder(staging, keepNone)
	if err != nil {
		return err
	}
	for _, path := range found {
		if !wanted[path] {
			if err := durable.Remove(filepath.Join(staging, path)); err != nil {
				return err
			}
		}
	}
	return nil
}

// fetch stages the files. The data files are in no pack, so they do not wait for it.
func (s *stager) fetch(ctx context.Context, w wish, m, base edition.Sealed, files []edition.File) error {
	meter := s.meter
	if w.purpose == forPrefetch {
		meter = &transfer.Meter{} // the status page must not show even the size of what is embargoed
	}
	progress := newTally(meter, files)
	defer progress.close()
	byRoot := map[edition.Root][]edition.File{}
	for _, f := range files {
		byRoot[f.Root] = append(byRoot[f.Root], f)
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, files := range byRoot {
		group.Go(func() error {
			if s.shortcut(ctx, w, m, base, files); ctx.Err() != nil {
				return ctx.Err()
			}
			return s.downloadAll(ctx, w, m.Manifest, files, progress)
		})
	}
	return group.Wait()
}

func (s *stager) downloadAll(ctx context.Context, w wish, m *edition.Manifest, files []edition.File, progress *tally) error {
	group, groupCtx := errgroup.WithContext(ctx)
	slots := s.slots[w.purpose]
	for _, f := range files {
		select {
		case slots <- struct{}{}:
			group.Go(func() error {
				defer func() { <-slots }()
				path := filepath.Join(s.dir.staging(w.Manifest), m.ProductPath(f))
				return download(groupCtx, s.source(w), m.Key(f), f, path, progress)
			})
		case <-groupCtx.Done():
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

// A countingGetter adds up the bytes that are read through it.
type countingGetter struct {
	transfer.Getter
	bytes *atomic.Int64
}

func (c countingGetter) Get(ctx context.Context, key string, span transfer.Span) (*transfer.Object, error) {
	object, err := c.Getter.Get(ctx, key, span)
	if err == nil {
		object.ReadCloser = countingReader{object.ReadCloser, c.bytes}
	}
	return object, err
}

type countingReader struct {
	io.ReadCloser
	bytes *atomic.Int64
}

func (c countingReader) Read(p []byte) (int, error) {
	n, err := c.ReadCloser.Read(p)
	c.bytes.Add(int64(n))
	return n, err
}
