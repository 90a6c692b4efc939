package state

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"github.com/muster/muster/codec"
)

// SeparateIDs is for a shard whose players are not trusted: a ticket id that one of them picks then binds nobody else.
//
// Each player has a space of ids in which no other can make a ticket, and the backends share one. A ticket has the id
// that its join asked for, unless another's pick is in the way. It then gets that id's place in the asker's own space,
// where the asker's requests look first. A player's leave bars an id only in their own space.
func (l *Leader) SeparateIDs() { l.separateIDs = true }

const (
	// spacePrefix starts the ids of all spaces.
	spacePrefix = "own_"
	// backends is the owner of their space, as it is the actor of their requests.
	backends = ""
)

// idInSpace returns an id's place in an owner's space. One that is there already stays as it is.
func idInSpace(owner, id string) string {
	space := appendDigest(append(make([]byte, 0, codec.MaxNameBytes), spacePrefix...), owner)
	if len(id) >= len(space) && id[:len(space)] == string(space) {
		return id
	}
	return string(appendDigest(space, id))
}

// appendDigest adds as much as a ticket id has room for twice.
func appendDigest(dst []byte, text string) []byte {
	sum := sha256.Sum256([]byte(text))
	return hex.AppendEncode(dst, sum[:(codec.MaxNameBytes-len(spacePrefix))/4])
}

// resolveIDs replaces the ticket ids in a request's body with those of the tickets that its sender means.
func (l *Leader) resolveIDs(request codec.Request) {
	if !l.separateIDs {
		return
	}
	join, isJoin := request.Body.(*codec.Join)
	if isJoin && join.Replaces != "" {
		join.Replaces = l.meantID(join.Replaces, request.Player)
	}
	id, actor := request.TicketID(), request.Player
	switch {
	case id == "":
		return
	case isJoin:
		id = l.idForJoin(join, request)
	default:
		id = l.meantID(id, actor)
	}
	if request.Body.Op() == codec.OpLeave && actor != backends && l.store.Ticket(id) == nil {
		id = idInSpace(actor, id)
	}
	request.SetTicketID(id)
}

func (l *Leader) meantID(id, actor string) string {
	if own := idInSpace(actor, id); l.visibleTicket(own, actor) != nil {
		return own
	}
	if actor != backends {
		return l.backendsID(id, actor)
	}
	return id
}

// backendsID finds a ticket that a backend has named, and that had to give way to a player's pick.
func (l *Leader) backendsID(id, actor string) string {
	if moved := idInSpace(backends, id); l.visibleTicket(moved, actor) != nil {
		return moved
	}
	return id
}

// idForJoin returns the id of the ticket that a join repeats, or else the one to start.
func (l *Leader) idForJoin(join *codec.Join, request codec.Request) string {
	for i := range join.Players {
		if own := idInSpace(join.Players[i].ID, join.Ticket); l.store.Ticket(own) != nil {
			return own
		}
	}
	id, actor := l.backendsID(join.Ticket, request.Player), request.Player
	known := l.store.Ticket(id)
	switch {
	case request.PickedID && l.visibleTicket(id, actor) == nil && (known != nil || strings.HasPrefix(id, spacePrefix)):
		return idInSpace(actor, id)
	case !request.PickedID && known != nil && known.PickedID && !hasSamePlayers(known, join):
		return idInSpace(backends, id)
	}
	return id
}
