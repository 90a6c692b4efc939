package journal

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/muster/muster/service/state"
)

// checkWhole judges a replica that has read all there is.
func (r *Replica) checkWhole() error {
	j := r.journal
	switch known := j.Watermark(); {
	case r.Shard == nil && r.beforeGap.applied.sequence == 0:
		return fmt.Errorf("%w: %s has lost its start, and holds no whole snapshot", ErrIncomplete, j.name)
	case r.Shard == nil:
		return fmt.Errorf("%w: %s has a gap after entry %d, and no whole snapshot follows", ErrIncomplete, j.name, r.beforeGap.applied.sequence)
	case r.applied.generation < known.Generation:
		return fmt.Errorf("%w: %s is from before recovery %d", ErrIncomplete, j.name, known.Generation)
	case r.applied.generation == known.Generation && r.applied.sequence < known.Sequence:
		return fmt.Errorf("%w: %s ends at entry %d, but entry %d was acknowledged", ErrIncomplete, j.name, r.applied.sequence, known.Sequence)
	}
	return nil
}

// meetGap sets the state aside. Only a whole snapshot, or a recovery, gives the replica one again.
func (r *Replica) meetGap() {
	before := r.beforeGap
	if r.Shard != nil {
		before = new(*r)
	}
	*r = Replica{journal: r.journal, KeepPublished: r.KeepPublished, beforeGap: before}
}

// lastWhole is the replica as it stood at its last entry before any gap.
func (r *Replica) lastWhole() *Replica {
	if r.Shard == nil {
		return r.beforeGap
	}
	return r
}

// applyRecovery goes back to the state that a recovery carried on from. A reader that lacks it waits for a snapshot.
func (r *Replica) applyRecovery(entry *numbered) error {
	whole := r.lastWhole()
	if whole.applied.sequence != entry.recovery.after {
		r.meetGap()
		return nil
	}
	*r = *whole
	r.NeedsSnapshot, r.partial = true, nil
	_, err := r.Shard.Apply(entry.version, entry.recovery.corrections)
	return err
}

// Remains is what is left of a damaged journal: the state up to the damage.
type Remains struct {
	Shard *state.Shard
	// These are of its last entry, or zero if none is left.
	Generation, Sequence uint64
	AtMS                 int64
	Stored               time.Time
}

// Remains returns what a replica could read of a damaged journal. Whoever changes its Shard must then restart the replica.
func (r *Replica) Remains() Remains {
	whole := r.lastWhole()
	return Remains{whole.Shard, whole.applied.generation, whole.applied.sequence, whole.AtMS, whole.applied.stored}
}

// NextGeneration is the number that a recovery would have.
func (r *Replica) NextGeneration() uint64 {
	return max(r.journal.generation, r.journal.Watermark().Generation) + 1
}

// AppendRecovery makes the journal whole again: it carries on from [Replica.Remains], with corrections
// that stand for no new event, and then the entry's own records. streamEnd is the stream's last sequence.
func (r *Replica) AppendRecovery(ctx context.Context, entry *Entry, corrections []byte, streamEnd uint64, timeout time.Duration) error {
	// An entry that no reader could apply would leave no way on, so it is tried on a fresh reading first.
	after := r.lastWhole().applied.sequence
	r.Restart()
	if err := r.CatchUp(ctx); err != nil && !errors.Is(err, ErrIncomplete) {
		return err
	}
	if r.lastWhole().applied.sequence != after {
		return errors.New("the journal has changed meanwhile")
	}
	if _, err := r.lastWhole().Shard.Apply(state.Version, slices.Concat(corrections, entry.Records)); err != nil {
		return err
	}
	entry.generation = r.NextGeneration()
	entry.recovery = &recovery{after: after, corrections: corrections}
	r.journal.last = streamEnd
	_, err := r.journal.Append(ctx, entry, timeout)
	return err
}
