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
	OpSetState Op = "set_state"
)

// Ops lists every op.
func Ops() []Op {
	return []Op{
		OpJoin, OpLeave, OpStatus, OpRemove, OpETA, OpStats, OpSwap,
		OpAccept, OpDecline, OpAssign, OpRequeue, OpBackfill, OpBatch, OpInspect, OpSetState,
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
	case OpSetState:
		return new(SetState)
	}
	return nil
}

// Request is a valid body and where it was sent.
type Request struct {
	Queue string
	// Player, if set, is the only player that the request may act for.
	Player string
	Body   Body
	// PickedID is set on a signed join whose ticket id is the player's choice, and not their token's.
	PickedID bool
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
	Ticket     string     `json:"ticket,omitzero"`
	Players    []Player   `json:"players,omitzero"`
	Attributes Attributes `json:"attributes,omitzero"`
	Avoid      []string   `json:"avoid,omitzero"`
	Notify     bool       `json:"notify,omitzero"`
	// Replaces names a live ticket that ends as this one starts, and whose wait it keeps.
	Replaces string `json:"replaces,omitzero"`
	// Again releases the players from a retained match.
	Again bool `json:"again,omitzero"`

	Require []Requirement `json:"require,omitzero"`
	// Fill, if false, gives the ticket a team to itself.
	Fill *bool `json:"fill,omitzero"`
	// HeadStartMS is how long the ticket counts as having waited already.
	HeadStartMS Whole `json:"head_start_ms,omitzero"`
	// Also names other queues of the shard in which the ticket waits too.
	Also []string `json:"also,omitzero"`
	// Token is a player token, for a join on a player's subject.
	Token string `json:"token,omitzero"`
}

// NoFill reports whether the ticket asks for a team to itself.
func (j *Join) NoFill() bool { return j.Fill != nil && !*j.Fill }

// ETA returns the request that asks how long this ticket would wait.
func (j *Join) ETA() *ETA {
	return &ETA{
		Ticket: j.Ticket, Players: j.Players, Attributes: j.Attributes, Avoid: j.Avoid, Notify: j.Notify, Replaces: j.Replaces,
		Again: j.Again, Require: j.Require, Fill: j.Fill, HeadStartMS: j.HeadStartMS, Also: j.Also, Token: j.Token,
	}
}

// Player is one member of a ticket.
type Player struct {
	ID     string   `json:"id"`
	Rating *float64 `json:"rating,omitzero"`
	Tier   *Whole   `json:"tier,omitzero"`
	// Roles are in order of preference. None means any.
	Roles     []string  `json:"roles,omitzero"`
	LatencyMS Latencies `json:"latency_ms,omitzero"`
	// Attributes take the place of the ticket's, name by name.
	Attributes Attributes `json:"attributes,omitzero"`
	// Data is passed through to the match.
	Data string `json:"data,omitzero"`
}

// Target names one ticket, player or match.
type Target struct {
	Ticket string `json:"ticket,omitzero"`
	Player string `json:"player,omitzero"`
	Match  string `json:"match,omitzero"`
}

// Leave ends a ticket, named by its id or by a player. The reply is a [TicketState].
type Leave Target

// Status looks across the shard. The reply is a [TicketState], or the [Match] if one was named.
type Status Target

// Remove takes a waiting ticket out, or releases matched players. The reply is a [Removal].
type Remove Target

// ETA asks how long a rating or a ticket would wait. It takes any [Join]'s fields. The reply is an [Estimate].
type ETA struct {
	Rating *float64 `json:"rating,omitzero"`

	Ticket      string        `json:"ticket,omitzero"`
	Players     []Player      `json:"players,omitzero"`
	Attributes  Attributes    `json:"attributes,omitzero"`
	Avoid       []string      `json:"avoid,omitzero"`
	Notify      bool          `json:"notify,omitzero"`
	Replaces    string        `json:"replaces,omitzero"`
	Again       bool          `json:"again,omitzero"`
	Require     []Requirement `json:"require,omitzero"`
	Fill        *bool         `json:"fill,omitzero"`
	HeadStartMS Whole         `json:"head_start_ms,omitzero"`
	Also        []string      `json:"also,omitzero"`
	Token       string        `json:"token,omitzero"`
}

// Join returns the ticket that is asked about. It has no players if only a rating was given.
func (e *ETA) Join() *Join {
	return &Join{
		Ticket: e.Ticket, Players: e.Players, Attributes: e.Attributes, Avoid: e.Avoid, Notify: e.Notify, Replaces: e.Replaces,
		Again: e.Again, Require: e.Require, Fill: e.Fill, HeadStartMS: e.HeadStartMS, Also: e.Also, Token: e.Token,
	}
}

// Stats asks for a queue's [Counts].
type Stats struct{}

// Swap exchanges two teammates' roles. The reply is the [Match].
type Swap struct {
	Match   string   `json:"match,omitzero"`
	Ticket  string   `json:"ticket,omitzero"`
	Players []string `json:"players"`
	// ID makes a retry safe: without it, a second swap undoes the first.
	ID string `json:"id,omitzero"`
}

// Accept is a player's yes to a proposed match, named by its id or by a ticket. The reply is a [TicketState].
type Accept Target

// Decline is a player's no to a proposed match, named by its id or by a ticket. The reply is a [TicketState].
type Decline Target

// Assign gives a match its game server. The reply is the [Match].
type Assign struct {
	Match      string `json:"match,omitzero"`
	Ticket     string `json:"ticket,omitzero"`
	Connection string `json:"connection"`
}

// Requeue dissolves a match so that its tickets wait again. The reply is the [Match].
type Requeue struct {
	Match  string `json:"match,omitzero"`
	Ticket string `json:"ticket,omitzero"`
	// Without names players whose tickets end instead.
	Without []string `json:"without,omitzero"`
	DelayMS Whole    `json:"delay_ms,omitzero"`
	Reason  string   `json:"reason,omitzero"`
	// Force is needed once the match has been assigned.
	Force bool `json:"force,omitzero"`
}

// Backfill states a running game's whole roster, to have its open seats filled. The reply is a [Game].
type Backfill struct {
	// Game is the caller's id for the game, such as the id of the match that started it.
	Game string `json:"game"`
	// Revision must rise whenever the roster changes. An older one is ignored.
	Revision   Whole        `json:"revision,omitzero"`
	Teams      []RosterTeam `json:"teams,omitzero"`
	Region     string       `json:"region,omitzero"`
	Attributes Attributes   `json:"attributes,omitzero"`
	Avoid      []string     `json:"avoid,omitzero"`
	Connection string       `json:"connection,omitzero"`
	// ExpiresInMS is how long the request stays open unless sent again. Zero means the queue's max_wait.
	ExpiresInMS Whole `json:"expires_in_ms,omitzero"`
	// ReserveMS is how long a filled seat is kept for a newcomer whom no roster shows. Zero means a minute.
	ReserveMS Whole `json:"reserve_ms,omitzero"`
	// Cancel closes the request. It needs only Game.
	Cancel bool `json:"cancel,omitzero"`
}

// RosterTeam is the players now on one team of a running game.
type RosterTeam struct {
	Players []RosterPlayer `json:"players"`
}

// RosterPlayer is a player in a running game.
type RosterPlayer struct {
	ID     string   `json:"id"`
	Rating *float64 `json:"rating,omitzero"`
	Tier   *Whole   `json:"tier,omitzero"`
	Role   string   `json:"role,omitzero"`
	// Ticket is the same for the members of one party.
	Ticket string `json:"ticket,omitzero"`
	// Attributes take the place of the game's, name by name.
	Attributes Attributes `json:"attributes,omitzero"`
	// Require and Fill are the terms of the player's ticket, which newcomers must meet.
	Require []Requirement `json:"require,omitzero"`
	Fill    *bool         `json:"fill,omitzero"`
}

// NoFill reports whether the player's team takes no newcomers.
func (p *RosterPlayer) NoFill() bool { return p.Fill != nil && !*p.Fill }

// Batch carries several joins and leaves, which take effect in order. The reply is a [BatchReply].
type Batch struct {
	Requests []BatchItem `json:"requests"`
}

// BatchItem holds a join or a leave.
type BatchItem struct {
	Join  *Join  `json:"join,omitzero"`
	Leave *Leave `json:"leave,omitzero"`
}

// Inspect asks who waits and who was matched last. The reply is a [Listing].
type Inspect struct {
	// Waiting and Matched bound the players in each part of the listing, up to [MaxListed].
	Waiting Whole `json:"waiting,omitzero"`
	Matched Whole `json:"matched,omitzero"`
	// Held leaves out the matches whose players have all been released.
	Held bool `json:"held,omitzero"`
	// One of Ticket, Player and Match may name something to look up. Unlike a [Status], this keeps no ticket alive.
	Ticket string `json:"ticket,omitzero"`
	Player string `json:"player,omitzero"`
	Match  string `json:"match,omitzero"`
}

// Target returns what is to be looked up, if anything.
func (i *Inspect) Target() Target { return Target{Ticket: i.Ticket, Player: i.Player, Match: i.Match} }
