package storedconfig

import (
	"fmt"
	"maps"
	"slices"

	"github.com/muster/muster/matcher"
	"github.com/muster/muster/service/config"
	"github.com/muster/muster/service/state"
)

// Takeover is the config that a new leader puts in force. It is the leader's own, except where that
// could lose something, since nobody may have meant to change the config:
//
//   - A queue that it lacks drains under its last rules.
//   - A built-in queue, which stands in for a config that was not given, does not replace a configured one.
//   - A queue keeps its last rules while a waiting ticket needs them.
//   - retain and max_retained are not lowered.
type Takeover struct {
	InForce *config.Config
	// Missing says, a line for each, which queues drain only because of this takeover.
	Missing []string

	own  *config.Config
	atMS int64
	// neededBy holds the queues that keep their last rules for now, and a ticket that needs those.
	neededBy map[string]string
}

// TakeOver plans a takeover at a time. It passes over the queues that other shards have taken.
// It fails if tickets wait that neither the stored config nor the leader's own has rules for.
func TakeOver(shard *state.Shard, own *config.Config, isForeign func(queue string) bool, atMS int64) (*Takeover, error) {
	last, err := Decode(shard.Config())
	if err != nil {
		return nil, err
	}
	inForce := *own
	inForce.Queues = maps.Clone(own.Queues)
	inForce.MaxRetained = max(own.MaxRetained, last.MaxRetained)
	if shard.Config() == "" {
		inForce.MaxRetained = max(own.MaxRetained, shard.Retained())
	}
	t := &Takeover{InForce: &inForce, own: own, atMS: atMS, neededBy: map[string]string{}}

	holdings := shard.Holdings()
	names := slices.AppendSeq(slices.Collect(maps.Keys(holdings)), maps.Keys(last.Queues))
	slices.Sort(names)
	for _, name := range slices.DeleteFunc(slices.Compact(names), isForeign) {
		live, holdsAnything := holdings[name]
		_, isOwn := own.Queues[name]
		switch {
		case isOwn:
			err = t.change(shard, name, last)
		case holdsAnything || !last.Queues[name].Removed:
			err = t.drain(name, last, live)
		}
		if err != nil {
			return nil, err
		}
	}
	return t, nil
}

// drain deals with a queue that the leader's config lacks.
func (t *Takeover) drain(name string, last *Config, live int) error {
	q, err := last.queue(name)
	if err == nil {
		if !q.Removed {
			t.Missing = append(t.Missing, missingHere(name))
		}
		q.Removed = true
		t.InForce.Queues[name] = q
	} else if live > 0 {
		return fmt.Errorf("%d tickets wait in the queue %s, which this config lacks, and %w; "+
			"start with the --config that has it, or add it with state: draining", live, name, err)
	}
	return nil
}

// change deals with a queue that the leader's config has too, though perhaps with other rules.
func (t *Takeover) change(shard *state.Shard, name string, last *Config) error {
	next := t.own.Queues[name]
	next.Retain = max(next.Retain, milliseconds(last.Queues[name].RetainMS))
	t.InForce.Queues[name] = next
	if _, isStored := last.Queues[name]; isStored && last.definition(name) == next.Definition {
		return nil
	}
	q, err := last.queue(name)
	if err != nil {
		if ticket := shard.Unseatable(name, next); ticket != "" {
			return fmt.Errorf("this config's queue %s could never seat the waiting ticket %s, and %w; "+
				"start with the --config that it joined under, and change that afterwards", name, ticket, err)
		}
		return nil
	}
	q.Retain, q.Removed = next.Retain, false
	if next.IsBuiltin && !q.IsBuiltin {
		t.InForce.Queues[name] = q
	} else if ticket := t.needs(shard, name, q); ticket != "" {
		q.State = next.State
		t.InForce.Queues[name], t.neededBy[name] = q, ticket
	}
	return nil
}

// needs names a ticket that could be lost if a queue went from its last rules to the leader's own.
func (t *Takeover) needs(shard *state.Shard, name string, last config.Queue) (ticket string) {
	next := t.own.Queues[name]
	if isStricter(next, last) {
		ticket = shard.JoinedBy(name, t.atMS)
	}
	if ticket == "" {
		ticket = shard.Unseatable(name, next)
	}
	return ticket
}

// isStricter reports whether a ticket could expire under next, though its client does all that last asked of it.
func isStricter(next, last config.Queue) bool {
	return next.Rules.MaxWait < last.Rules.MaxWait ||
		next.Rules.OnTimeout != matcher.Start && last.Rules.OnTimeout == matcher.Start ||
		next.TicketTTL > 0 && (last.TicketTTL == 0 || next.TicketTTL < last.TicketTTL) ||
		(next.AcceptWithin > 0) != (last.AcceptWithin > 0)
}

// Advance gives the leader's own rules to the queues whose last rules no ticket needs any more, and
// names them. It then replaces InForce, and leaves the old value unchanged.
func (t *Takeover) Advance(shard *state.Shard) (changed []string) {
	for name, ticket := range t.neededBy {
		if shard.IsLive(ticket) {
			continue
		}
		t.neededBy[name] = t.needs(shard, name, t.InForce.Queues[name])
		if t.neededBy[name] == "" {
			changed = append(changed, name)
		}
	}
	if len(changed) == 0 {
		return nil
	}
	inForce := *t.InForce
	inForce.Queues = maps.Clone(inForce.Queues)
	for _, name := range changed {
		next := t.own.Queues[name]
		next.Retain = inForce.Queues[name].Retain
		inForce.Queues[name] = next
		delete(t.neededBy, name)
	}
	t.InForce = &inForce
	return changed
}
