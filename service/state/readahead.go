package state

import (
	"iter"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/matcher"
	"github.com/muster/muster/service/internal/store"
)

// ReadAhead is a hint that these bodies, which may be nil or not valid, are about to be handled. Given many, it makes that faster.
func (l *Leader) ReadAhead(bodies iter.Seq[codec.Body]) {
	for body := range bodies {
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
	l.store.ReadAhead()
}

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
