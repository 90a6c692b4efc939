package codec

import "strings"

// Prefix is the first token of every subject and, in upper case, of every stream name.
type Prefix string

// DefaultPrefix is used unless the operator chooses another.
const DefaultPrefix Prefix = "mm"

// Request is the subject of an op. "*" and ">" make it a filter.
func (p Prefix) Request(queue string, op Op) string {
	return string(p) + ".queue." + queue + "." + string(op)
}

// PlayerRequest is the subject on which a request may act only for that player.
func (p Prefix) PlayerRequest(queue string, op Op, player string) string {
	return p.Request(queue, op) + "." + player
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
}

// Route reads a subject that matches p.Request("*", ">"). [DecodeRequest] checks the parts.
func (p Prefix) Route(subject string) Route {
	queue, rest, _ := strings.Cut(subject[len(p)+len(".queue."):], ".")
	op, player, _ := strings.Cut(rest, ".")
	return Route{Queue: queue, Op: Op(op), Player: player}
}

// NamePattern is what ticket ids, queues, shards, prefixes and player ids in subjects must match.
const NamePattern = "[A-Za-z0-9_-]{1,64}"

// IsName reports whether text matches [NamePattern].
func IsName(text string) bool {
	for i := range len(text) {
		switch c := text[i]; {
		case 'a' <= c && c <= 'z', '0' <= c && c <= '9', 'A' <= c && c <= 'Z', c == '-', c == '_':
		default:
			return false
		}
	}
	return text != "" && len(text) <= MaxNameBytes
}
