package mirror

import (
	"bytes"
	"context"
	"errors"
	"os"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/editionsync/editionsync/edition"
	"github.com/editionsync/editionsync/internal/document"
	"github.com/editionsync/editionsync/internal/durable"
	"github.com/editionsync/editionsync/internal/signature"
	"github.com/editionsync/editionsync/internal/tag"
	"github.com/editionsync/editionsync/inventory"
)

// An export writes the Inventory of the served version into the host's directory, which makes it
// a catalog too. Roots go highest first, as in a push, and CURRENT last.
type export struct {
	view *view
	seq  int64  // the next root to write
	hash string // what the root above says of it; empty above a root of format 1.0
	stop int64  // the directory has the roots up to this one
}

// exportBatch bounds one turn's work, so that a new host's copy of a long history never delays a release.
const exportBatch = 16

// detach tells followers that the directory is about to match no root.
func (m *Mirror) detach() error {
	m.export, m.exported = nil, nil
	note := "What this host serves matches no version of the Inventory. See: syncd status\n"
	if err := durable.WriteFile(m.dir.key(inventory.DetachedKey), strings.NewReader(note), durable.ReadOnly); err != nil {
		return err
	}
	if err := durable.Remove(m.dir.key(inventory.CurrentKey)); err != nil {
		return err
	}
	return durable.SyncDir(string(m.dir))
}

// startExport sets up the export of the view that is served, unless it is done or under way.
func (m *Mirror) startExport(v *view) error {
	mark := v.Version.Mark()
	if (m.exported != nil && *m.exported == mark) || (m.export != nil && m.export.view.Version.Mark() == mark) {
		return nil
	}
	next := &export{view: v, seq: mark.Seq, hash: mark.SHA256, stop: v.Catalog.ExpiredThrough}
	data, _ := os.ReadFile(m.dir.key(inventory.CurrentKey))
	if at, err := inventory.ParseCurrent(data); err == nil && at.Epoch == mark.Epoch {
		next.stop = max(next.stop, at.Seq)
	} else if err := m.dropRootsAbove(v, mark.Seq); err != nil {
		return err
	}
	next.stop = min(next.stop, max(mark.Seq-1, 0))
	// The leaves were written without a sync, and have to be on disk before a root names them.
	if err := m.sync(); err != nil {
		return err
	}
	if v.signature != nil {
		if err := m.writeDocument(signature.RootKey(mark.SHA256), v.signature); err != nil {
			return err
		}
	}
	m.export = next
	return nil
}

// dropRootsAbove follows a restore, in its order: the epoch, and then the roots that it removed.
func (m *Mirror) dropRootsAbove(v *view, head int64) error {
	if _, err := os.Lstat(m.dir.key(inventory.CatalogKey)); err == nil {
		if err := m.writeCatalog(v); err != nil {
			return err
		}
	}
	return sweep(m.dir.key("inventory"), func(name string) bool {
		seq, isRoot := inventory.RootSeq("inventory/" + name)
		return !isRoot || seq <= head
	})
}

// continueExport writes the next roots, and the rest once they are all there.
func (m *Mirror) continueExport(ctx context.Context) error {
	e := m.export
	for range exportBatch {
		if e.seq <= e.stop {
			return m.finishExport(e.view)
		}
		key := inventory.RootKey(e.seq)
		data, err := m.rootBytes(ctx, e.seq, e.hash)
		switch {
		case errors.Is(err, inventory.ErrAbsent) && e.hash == "":
			e.seq--
			continue
		case errors.Is(err, inventory.ErrAbsent), err == nil && e.hash != "" && document.SHA256(data) != e.hash:
			m.Log.Warn("the store has lost or changed an old root, so this host's history ends above it", "key", key)
			e.stop = e.seq
			continue
		case err != nil:
			return err
		}
		v := e.view.Version
		if e.seq != v.Seq {
			if v, err = inventory.ParseRoot(e.seq, data); err != nil {
				v = &inventory.Version{} // a correction follows it, and it says nothing
			}
		}
		if err := m.keepTags(ctx, tag.Announced(&v.Root)); err != nil {
			return err
		}
		if err := m.writeDocument(key, data); err != nil {
			return err
		}
		e.seq, e.hash = e.seq-1, string(v.PreviousSHA256)
	}
	return nil
}

// keepTags copies the tags that a root announces. One that the store has lost stops nothing.
func (m *Mirror) keepTags(ctx context.Context, keys []string) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(m.Concurrency)
	for _, key := range keys {
		group.Go(func() error {
			product, _, _ := tag.Split(key)
			if _, err := tag.Read(ctx, m.local, key); err == nil || !m.Products.Select(product) {
				return nil
			}
			t, err := tag.Read(ctx, m.docs, key)
			if _, damaged := errors.AsType[*edition.Damage](err); damaged || errors.Is(err, inventory.ErrAbsent) {
				m.Log.Warn("the store has lost a tag", "key", key)
				return nil
			} else if m.beat(); err != nil {
				return err
			}
			return m.writeDocument(key, t.Bytes)
		})
	}
	return group.Wait()
}

// rootBytes finds a root on this host by its hash, or else reads it from the store.
func (m *Mirror) rootBytes(ctx context.Context, seq int64, hash string) ([]byte, error) {
	if head := m.export.view.Version; head.SHA256 == hash {
		return head.Bytes, nil
	}
	for _, path := range []string{m.dir.keptRoot(hash), m.dir.key(inventory.RootKey(seq))} {
		if data, err := os.ReadFile(path); err == nil && document.SHA256(data) == hash {
			return data, nil
		}
	}
	return m.docs.Read(ctx, inventory.RootKey(seq), inventory.MaxRootSize)
}

func (m *Mirror) finishExport(v *view) error {
	mark := v.Version.Mark()
	if err := m.writeCatalog(v); err != nil {
		return err
	}
	if v.Version != nil {
		current, err := document.Encode(mark)
		if err != nil {
			return err
		}
		if err := m.writeDocument(inventory.CurrentKey, current); err != nil {
			return err
		}
	}
	if err := durable.Remove(m.dir.key(inventory.DetachedKey)); err != nil {
		return err
	}
	if err := m.dropOldDocuments(v); err != nil {
		return err
	}
	m.export, m.exported = nil, &mark
	return nil
}

// dropOldDocuments leaves only the head's leaves, unless a newer version is on its way.
func (m *Mirror) dropOldDocuments(v *view) error {
	if m.view.Version.Mark() != v.Version.Mark() {
		return nil
	}
	needed := make(map[string]bool, len(v.leaves))
	for product := range v.leaves {
		needed[v.leafHash(product)+".json"] = true
	}
	return errors.Join(
		sweep(m.dir.key("inventory/leaves"), func(name string) bool { return needed[name] }),
		sweep(m.dir.keptRoot(""), keepNone),
	)
}

func (m *Mirror) writeCatalog(v *view) error {
	if v.Catalog.History != nil {
		if err := m.writeDocument(inventory.HistoryKey, v.Catalog.History); err != nil {
			return err
		}
	}
	return m.writeDocument(inventory.CatalogKey, v.Catalog.Bytes)
}

// writeDocument puts a document in the served tree, unless it is there.
func (m *Mirror) writeDocument(key string, data []byte) error {
	if have, err := os.ReadFile(m.dir.key(key)); err == nil && bytes.Equal(have, data) {
		return nil
	}
	return durable.WriteFile(m.dir.key(key), bytes.NewReader(data), durable.ReadOnly)
}
