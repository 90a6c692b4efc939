package codec

import (
	"fmt"
	"net/url"
	"strings"
)

// Prefix is the first token of every subject and, in upper case, of every stream name.
type Prefix string

// DefaultPrefix is used unless the operator chooses another.
const DefaultPrefix Prefix = "mm"

// Request is the subject of an op. "*" and ">" make it a filter.
func (p Prefix) Request(queue string, op Op) string {
	return string(p) + ".queue." + queue + "." + string(op)
}

// PlayerRequest is the subject on which a request may act only for that player, whose id has been through [EscapePlayer].
func (p Prefix) PlayerRequest(queue string, op Op, player string) string {
	return p.Request(queue, op) + "." + player
}

// EscapePlayer makes any id one token of a subject, by percent-encoding each byte that a name may not have.
func EscapePlayer(id string) string {
	var token strings.Builder
	for _, c := range []byte(id) {
		if isNameByte(c) {
			token.WriteByte(c)
		} else {
			fmt.Fprintf(&token, "%%%02X", c)
		}
	}
	return token.String()
}

// Event is the subject of an event. A queue of "*" makes it a filter.
func (p Prefix) Event(name EventName, queue string) string {
	return string(p) + "." + string(name) + "." + queue
}

// Notify is the subject on which a player hears of their own ticket.
func (p Prefix) Notify(player string) string { return string(p) + ".notify." + player }

// Stream names one of the service's streams.
func (p Prefix) Stream(name string) string { return strings.ToUpper(string(p)) + "_" + name }

// EventStream names the stream that keeps events for durable consumers.
func (p Prefix) EventStream() string { return p.Stream("EVENTS") }

// Route is what a request's subject says.
type Route struct {
	Queue string
	Op    Op
	// Player, if set, is the only player that the request may act for.
	Player string
	// misspelt is set if the subject does not write Player as [EscapePlayer] would.
	// Each player has one subject, or a NATS permission for one spelling would miss the others.
	misspelt bool
}

// Route reads a subject that matches p.Request("*", ">"). [DecodeRequest] checks the parts.
func (p Prefix) Route(subject string) Route {
	queue, rest, _ := strings.Cut(subject[len(p)+len(".queue."):], ".")
	op, player, _ := strings.Cut(rest, ".")
	route := Route{Queue: queue, Op: Op(op), Player: player}
	if player == "" || IsName(player) {
		return route
	}
	if id, err := url.PathUnescape(player); err == nil && EscapePlayer(id) == player {
		route.Player = id
	} else {
		route.misspelt = true
	}
	return route
}

// NamePattern is what ticket ids, queues, shards, prefixes and the ids of players with notify must match.
const NamePattern = "[A-Za-z0-9_-]{1,64}"

// IsName reports whether text matches [NamePattern].
func IsName(text string) bool {
	for i := range len(text) {
		if !isNameByte(text[i]) {
			return false
		}
	}
	return text != "" && len(text) <= MaxNameBytes
}

func isNameByte(c byte) bool {
	return 'a' <= c && c <= 'z' || '0' <= c && c <= '9' || 'A' <= c && c <= 'Z' || c == '-' || c == '_'
}
