package codec

// Op is the last token of a request's subject.
type Op string

// The ops. Each has a body type of the same name.
const (
	OpJoin     Op = "join"
	OpLeave    Op = "leave"
	OpStatus   Op = "status"
	OpRemove   Op = "remove"
	OpETA      Op = "eta"
	OpStats    Op = "stats"
	OpSwap     Op = "swap"
	OpAccept   Op = "accept"
	OpDecline  Op = "decline"
	OpAssign   Op = "assign"
	OpRequeue  Op = "requeue"
	OpBackfill Op = "backfill"
	OpBatch    Op = "batch"
	OpInspect  Op = "inspect"
)

// Ops lists every op.
func Ops() []Op {
	return []Op{
		OpJoin, OpLeave, OpStatus, OpRemove, OpETA, OpStats, OpSwap,
		OpAccept, OpDecline, OpAssign, OpRequeue, OpBackfill, OpBatch, OpInspect,
	}
}

// NewBody returns an empty body for the op, or nil if there is no such op.
func (op Op) NewBody() Body {
	switch op {
	case OpJoin:
		return new(Join)
	case OpLeave:
		return new(Leave)
	case OpStatus:
		return new(Status)
	case OpRemove:
		return new(Remove)
	case OpETA:
		return new(ETA)
	case OpStats:
		return new(Stats)
	case OpSwap:
		return new(Swap)
	case OpAccept:
		return new(Accept)
	case OpDecline:
		return new(Decline)
	case OpAssign:
		return new(Assign)
	case OpRequeue:
		return new(Requeue)
	case OpBackfill:
		return new(Backfill)
	case OpBatch:
		return new(Batch)
	case OpInspect:
		return new(Inspect)
	}
	return nil
}

// Request is a valid body and where it was sent.
type Request struct {
	Queue string
	// Player, if set, is the only player that the request may act for.
	Player string
	Body   Body
}

// Body is what a request asks.
type Body interface {
	Op() Op
	// Validate checks all that can be checked without the queue's rules.
	Validate() *Error
}

// Join puts a ticket in the queue. The reply is a [TicketState].
type Join struct {
	// Ticket is the id that makes a retry safe. The service makes one up if it is empty.
	Ticket     string     `json:"ticket,omitzero" msgpack:"ticket,omitempty"`
	Players    []Player   `json:"players,omitzero" msgpack:"players"`
	Attributes Attributes `json:"attributes,omitzero" msgpack:"attributes,omitempty"`
	Avoid      []string   `json:"avoid,omitzero" msgpack:"avoid,omitempty"`
	Notify     bool       `json:"notify,omitzero" msgpack:"notify,omitempty"`
	// Replaces names a live ticket that ends as this one starts, and whose wait it keeps.
	Replaces string `json:"replaces,omitzero" msgpack:"replaces,omitempty"`
	// Again releases the players from a retained match.
	Again bool `json:"again,omitzero" msgpack:"again,omitempty"`
}

// Player is one member of a ticket.
type Player struct {
	ID     string   `json:"id" msgpack:"id"`
	Rating *float64 `json:"rating,omitzero" msgpack:"rating,omitempty"`
	Tier   *Whole   `json:"tier,omitzero" msgpack:"tier,omitempty"`
	// Roles are in order of preference. None means any.
	Roles     []string  `json:"roles,omitzero" msgpack:"roles,omitempty"`
	LatencyMS Latencies `json:"latency_ms,omitzero" msgpack:"latency_ms,omitempty"`
	// Data is passed through to the match.
	Data string `json:"data,omitzero" msgpack:"data,omitempty"`
}

// Target names one ticket, player or match.
type Target struct {
	Ticket string `json:"ticket,omitzero" msgpack:"ticket,omitempty"`
	Player string `json:"player,omitzero" msgpack:"player,omitempty"`
	Match  string `json:"match,omitzero" msgpack:"match,omitempty"`
}

// Leave ends a ticket, named by its id or by a player. The reply is a [TicketState].
type Leave Target

// Status looks across the shard. The reply is a [TicketState], or the [Match] if one was named.
type Status Target

// Remove takes a waiting ticket out, or releases matched players. The reply is a [Removal].
type Remove Target

// ETA asks how long a rating or a ticket would wait. It takes any [Join]'s fields. The reply is an [Estimate].
type ETA struct {
	Rating *float64 `json:"rating,omitzero" msgpack:"rating,omitempty"`

	Ticket     string     `json:"ticket,omitzero" msgpack:"ticket,omitempty"`
	Players    []Player   `json:"players,omitzero" msgpack:"players,omitempty"`
	Attributes Attributes `json:"attributes,omitzero" msgpack:"attributes,omitempty"`
	Avoid      []string   `json:"avoid,omitzero" msgpack:"avoid,omitempty"`
	Notify     bool       `json:"notify,omitzero" msgpack:"notify,omitempty"`
	Replaces   string     `json:"replaces,omitzero" msgpack:"replaces,omitempty"`
	Again      bool       `json:"again,omitzero" msgpack:"again,omitempty"`
}

// Stats asks for a queue's [Counts].
type Stats struct{}

// Swap exchanges two teammates' roles. The reply is the [Match].
type Swap struct {
	Match   string   `json:"match,omitzero" msgpack:"match,omitempty"`
	Ticket  string   `json:"ticket,omitzero" msgpack:"ticket,omitempty"`
	Players []string `json:"players" msgpack:"players"`
	// ID makes a retry safe: without it, a second swap undoes the first.
	ID string `json:"id,omitzero" msgpack:"id,omitempty"`
}

// Accept is a player's yes to a proposed match, named by its id or by a ticket. The reply is a [TicketState].
type Accept Target

// Decline is a player's no to a proposed match, named by its id or by a ticket. The reply is a [TicketState].
type Decline Target

// Assign gives a match its game server. The reply is the [Match].
type Assign struct {
	Match      string `json:"match,omitzero" msgpack:"match,omitempty"`
	Ticket     string `json:"ticket,omitzero" msgpack:"ticket,omitempty"`
	Connection string `json:"connection" msgpack:"connection"`
}

// Requeue dissolves a match so that its tickets wait again. The reply is the [Match].
type Requeue struct {
	Match  string `json:"match,omitzero" msgpack:"match,omitempty"`
	Ticket string `json:"ticket,omitzero" msgpack:"ticket,omitempty"`
	// Without names players whose tickets end instead.
	Without []string `json:"without,omitzero" msgpack:"without,omitempty"`
	DelayMS Whole    `json:"delay_ms,omitzero" msgpack:"delay_ms,omitempty"`
	Reason  string   `json:"reason,omitzero" msgpack:"reason,omitempty"`
	// Force is needed once the match has been assigned.
	Force bool `json:"force,omitzero" msgpack:"force,omitempty"`
}

// Backfill states a running game's whole roster, to have its open seats filled. The reply is a [Game].
type Backfill struct {
	// Game is the caller's id for the game, such as the id of the match that started it.
	Game string `json:"game" msgpack:"game"`
	// Revision must rise whenever the roster changes. An older one is ignored.
	Revision   Whole        `json:"revision,omitzero" msgpack:"revision,omitempty"`
	Teams      []RosterTeam `json:"teams,omitzero" msgpack:"teams,omitempty"`
	Region     string       `json:"region,omitzero" msgpack:"region,omitempty"`
	Attributes Attributes   `json:"attributes,omitzero" msgpack:"attributes,omitempty"`
	Avoid      []string     `json:"avoid,omitzero" msgpack:"avoid,omitempty"`
	Connection string       `json:"connection,omitzero" msgpack:"connection,omitempty"`
	// ExpiresInMS is how long the request stays open unless sent again. Zero means the queue's max_wait.
	ExpiresInMS Whole `json:"expires_in_ms,omitzero" msgpack:"expires_in_ms,omitempty"`
	// ReserveMS is how long a filled seat is kept for a newcomer whom no roster shows. Zero means a minute.
	ReserveMS Whole `json:"reserve_ms,omitzero" msgpack:"reserve_ms,omitempty"`
	// Cancel closes the request. It needs only Game.
	Cancel bool `json:"cancel,omitzero" msgpack:"cancel,omitempty"`
}

// RosterTeam is the players now on one team of a running game.
type RosterTeam struct {
	Players []RosterPlayer `json:"players" msgpack:"players"`
}

// RosterPlayer is a player in a running game.
type RosterPlayer struct {
	ID     string   `json:"id" msgpack:"id"`
	Rating *float64 `json:"rating,omitzero" msgpack:"rating,omitempty"`
	Tier   *Whole   `json:"tier,omitzero" msgpack:"tier,omitempty"`
	Role   string   `json:"role,omitzero" msgpack:"role,omitempty"`
	// Ticket is the same for the members of one party.
	Ticket string `json:"ticket,omitzero" msgpack:"ticket,omitempty"`
}

// Batch carries several joins and leaves, which take effect in order. The reply is a [BatchReply].
type Batch struct {
	Requests []BatchItem `json:"requests" msgpack:"requests"`
}

// BatchItem holds a join or a leave.
type BatchItem struct {
	Join  *Join  `json:"join,omitzero" msgpack:"join,omitempty"`
	Leave *Leave `json:"leave,omitzero" msgpack:"leave,omitempty"`
}

// Inspect asks who waits and who was matched last. The reply is a [Listing].
type Inspect struct {
	// Waiting and Matched bound the players in each part of the listing, up to [MaxListed].
	Waiting Whole `json:"waiting,omitzero" msgpack:"waiting,omitempty"`
	Matched Whole `json:"matched,omitzero" msgpack:"matched,omitempty"`
	// Held leaves out the matches whose players have all been released.
	Held bool `json:"held,omitzero" msgpack:"held,omitempty"`
}
