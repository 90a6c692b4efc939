package state

import (
	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/config"
	"github.com/muster/muster/service/internal/store"
)

// This file decides whether a queue is open, paused or draining: as an operator last said, else as its config says.

const removedReason = "the config does not list it"

// override carries out set_state.
func (l *Leader) override(stored *store.Queue, body *codec.SetState) (*codec.Counts, *codec.Error) {
	q := l.runtimes[stored]
	switch {
	case q == nil:
		return nil, l.unknownQueue(stored.Name)
	case q.config.Removed && config.State(body.State) == config.Open:
		return nil, codec.Errorf(codec.Conflict, "queue %s cannot open, as %s; add it there, or set it draining", q.Name, removedReason)
	}
	next := store.Override{State: body.State, Reason: body.Reason, ConfigState: string(q.config.State)}
	l.commit(&store.Overridden{Queue: stored, Override: next})
	l.setState(q, q.wantedState())
	return new(l.counts(stored)), nil
}

// endOutdatedOverride lets a change of the config's state have the last word.
func (l *Leader) endOutdatedOverride(q *store.Queue, rules config.Queue) {
	if q.Override.State != "" && q.Override.ConfigState != string(rules.State) {
		l.commit(&store.Overridden{Queue: q})
	}
}

func (q *queueRuntime) wantedState() config.State {
	switch set := config.State(q.Override.State); {
	case q.config.Removed && set != config.Paused:
		return config.Draining
	case set != "":
		return set
	}
	return q.config.State
}

func (q *queueRuntime) takesJoins() bool { return q.state != config.Draining && !q.config.Removed }

func (q *queueRuntime) stateReason() string {
	if q.config.Removed && q.state != config.State(q.Override.State) {
		return removedReason
	}
	return q.Override.Reason
}

// withReason adds to a sentence about a queue's state the reason for that state, if there is one.
func (q *queueRuntime) withReason(sentence string) string {
	if reason := q.stateReason(); reason != "" {
		return sentence + ": " + reason
	}
	return sentence
}
