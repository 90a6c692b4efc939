package state

import (
	"github.com/muster/muster/codec"
	"github.com/muster/muster/matcher"
	"github.com/muster/muster/service/internal/store"
)

// Expect notes for [Leader.ReadAhead] a body that is about to be handled. It may be nil or not valid.
func (l *Leader) Expect(body codec.Body) {
	switch body := body.(type) {
	case *codec.Join:
		l.expectJoin(body)
	case *codec.Batch:
		for _, item := range body.Requests {
			if item.Join != nil {
				l.expectJoin(item.Join)
			}
		}
	}
}

// ReadAhead changes nothing, but makes the expected requests faster to handle if they are many.
func (l *Leader) ReadAhead() { l.store.ReadAhead() }

func (l *Leader) expectJoin(join *codec.Join) {
	l.store.ExpectTicket(join.Ticket)
	for i := range join.Players {
		l.store.ExpectPlayer(join.Players[i].ID)
	}
}

func (l *Leader) readAheadSeated(chosen []matcher.Match) {
	for i := range chosen {
		for _, team := range chosen[i].Teams {
			for j := range team.Seats {
				l.store.ExpectTagged(store.Tag(team.Seats[j].Tag))
			}
		}
	}
	l.store.ReadAhead()
}
