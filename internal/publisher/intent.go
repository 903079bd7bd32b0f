package publisher

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"time"

	"github.com/editionsync/editionsync/edition"
	"github.com/editionsync/editionsync/internal/interrupt"
	"github.com/editionsync/editionsync/transfer"
)

// gc and a writer that relies on files which no root lists must not overlap. Each writes a marker and
// then looks for the other's, so at least one of them sees the other. The writer waits, and gc gives way.

const (
	intentsDir = "intents/"
	writing    = intentsDir + "write-"
	collecting = intentsDir + "gc-"

	// Others ignore a marker after intentLife, and its holder stops trusting it after half of that.
	intentLife = 2 * time.Minute
	renewEvery = intentLife / 10
)

var errLapsed = errors.New("the marker under " + intentsDir + " could not be renewed in time: run this again")

// An intent is a marker that this process holds.
type intent struct {
	*Publisher
	key     string
	renewed atomic.Int64 // by the wall clock, which also runs while the machine is suspended
	unsure  atomic.Bool  // a request that got no answer may still land, so the marker is left to expire
}

func (i *intent) write(ctx context.Context) error {
	began := i.Now()
	err := i.Store.Put(ctx, i.key, transfer.Bytes([]byte(i.Actor+"\n")), transfer.Condition{})
	// Once it has lapsed, the other side may have come and gone, and a renewal would hide that.
	if err == nil && (i.renewed.Load() == 0 || i.check() == nil) {
		i.renewed.Store(began.UnixNano())
	}
	return err
}

func (i *intent) check() error {
	if i.Now().Sub(time.Unix(0, i.renewed.Load())) > intentLife/2 {
		return errLapsed
	}
	return nil
}

// rival finds a marker of the other side that has not expired, and removes those that have.
func (i *intent) rival(ctx context.Context, side string) (string, error) {
	var markers []transfer.Info
	var now time.Time // the store's time, or a little before
	err := i.Store.List(ctx, transfer.Query{Prefix: intentsDir}, func(info transfer.Info) error {
		if info.Key == i.key {
			now = info.Modified
		} else if strings.HasPrefix(info.Key, writing) || strings.HasPrefix(info.Key, collecting) {
			markers = append(markers, info)
		}
		return nil
	})
	if err != nil {
		return "", err
	} else if now.IsZero() {
		return "", errLapsed
	}
	for _, marker := range markers {
		if now.Sub(marker.Modified) > intentLife {
			_ = i.Store.Delete(ctx, marker.Key) // it counts for nothing either way
		} else if strings.HasPrefix(marker.Key, side) {
			return marker.Key, nil
		}
	}
	return "", nil
}

type heldIntent struct{}

// stillHeld comes before each step that relies on the marker, if ctx has one.
func stillHeld(ctx context.Context) error {
	if i, ok := ctx.Value(heldIntent{}).(*intent); ok {
		return i.check()
	}
	return nil
}

// holding runs work while a marker stands, and cancels it if that lapses.
func (p *Publisher) holding(outer context.Context, side string, work func(context.Context, *intent) error) error {
	i := &intent{Publisher: p, key: side + string(edition.NewID())}
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(outer), 10*time.Second)
		defer cancel()
		if !i.unsure.Load() {
			_ = p.Store.Delete(ctx, i.key) // or it expires
		}
	}()
	if err := i.write(outer); err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(context.WithValue(outer, heldIntent{}, i))
	renewing := make(chan struct{})
	go func() {
		defer close(renewing)
		for interrupt.Sleep(ctx, renewEvery) == nil {
			attempt, cancel := context.WithTimeout(ctx, renewEvery)
			_ = i.write(attempt)
			if cancel(); i.check() != nil {
				stop(errLapsed)
			}
		}
	}()
	err := work(ctx, i)
	if err != nil && errors.Is(context.Cause(ctx), errLapsed) {
		err = errLapsed
	}
	stop(nil)
	<-renewing
	return err
}

// apartFromGC runs work while no gc does. After a lapse work starts again, and so looks at the store again.
func (p *Publisher) apartFromGC(ctx context.Context, work func(context.Context) error) (err error) {
	if p.DryRun {
		return work(ctx)
	}
	for range 3 {
		err = p.holding(ctx, writing, func(ctx context.Context, i *intent) error {
			for waited := false; ; waited = true {
				gc, err := i.rival(ctx, collecting)
				if err != nil {
					return err
				} else if gc == "" {
					return work(ctx)
				} else if !waited {
					p.Log.Info("waiting for gc to give way", "marker", gc, "at_most", intentLife)
				}
				if err := p.Sleep(ctx, 250*time.Millisecond); err != nil {
					return err
				}
			}
		})
		if !errors.Is(err, errLapsed) {
			break
		}
	}
	return err
}
