package codec

// Reply is the answer to a request.
type Reply interface{ isReply() }

func (*TicketState) isReply() {}
func (*Match) isReply()       {}
func (*Removal) isReply()     {}
func (*Estimate) isReply()    {}
func (*Counts) isReply()      {}
func (*Game) isReply()        {}
func (*BatchReply) isReply()  {}
func (*Listing) isReply()     {}
func (*Refusal) isReply()     {}

// Refusal is the body of an error reply.
type Refusal struct {
	Error *Error `json:"error" msgpack:"error"`
}

// State is where a ticket is in its life.
type State string

// A ticket is live while Queued or Proposed.
const (
	Queued   State = "queued"
	Proposed State = "proposed"
	Matched  State = "matched"
	Left     State = "left"
	Expired  State = "expired"
)

// Why a ticket left or expired, or a match was dissolved.
const (
	ReasonRequested     = "requested"      // a leave
	ReasonLeft          = "left"           // one of its tickets ended during the ready check
	ReasonRemoved       = "removed"        // a remove
	ReasonReplaced      = "replaced"       // a join that named it in replaces
	ReasonDeclined      = "declined"       // one of its players declined the ready check
	ReasonSilent        = "silent"         // one of its players did not answer the ready check
	ReasonDropped       = "dropped"        // a requeue named one of its players in without
	ReasonQueuedAgain   = "queued_again"   // a requeue found one of its players on a newer ticket
	ReasonRequeued      = "requeued"       // a requeue that gave no reason
	ReasonMaxWait       = "max_wait"       // its deadline passed
	ReasonTTL           = "ticket_ttl"     // its client went silent
	ReasonConfigChanged = "config_changed" // the present config could never seat it
	ReasonGameClosed    = "game_closed"    // the game that it was to fill has no seat for it any more
)

// TicketState is a ticket as it stands.
type TicketState struct {
	Ticket   string `json:"ticket" msgpack:"ticket"`
	Queue    string `json:"queue" msgpack:"queue"`
	State    State  `json:"state" msgpack:"state"`
	WaitedMS int64  `json:"waited_ms" msgpack:"waited_ms"`
	// ETAMS is the expected remaining wait of a queued ticket.
	ETAMS *int64 `json:"eta_ms,omitzero" msgpack:"eta_ms,omitempty"`
	// TTLMS is how often a live ticket needs a status call, in a queue with ticket_ttl.
	TTLMS int64 `json:"ttl_ms,omitzero" msgpack:"ttl_ms,omitempty"`
	// WaitingOn is set in the reply to a status call.
	WaitingOn *Obstacle `json:"waiting_on,omitzero" msgpack:"waiting_on,omitempty"`
	// Reason says why the ticket left or expired.
	Reason string `json:"reason,omitzero" msgpack:"reason,omitempty"`
	Match  *Match `json:"match,omitzero" msgpack:"match,omitempty"`
}

// Obstacle says why a ticket is not matched yet.
type Obstacle struct {
	Code    string `json:"code" msgpack:"code"`
	Message string `json:"message" msgpack:"message"`
}

// MatchState is where a match is in its life.
type MatchState string

// A match is proposed only in a queue with a ready check.
const (
	StateProposed  MatchState = "proposed"
	StateFormed    MatchState = "formed"
	StateDissolved MatchState = "dissolved"
)

// Match is tickets seated in teams. A dissolved match has a reason instead of teams.
type Match struct {
	ID         string     `json:"match" msgpack:"match"`
	Queue      string     `json:"queue" msgpack:"queue"`
	State      MatchState `json:"state" msgpack:"state"`
	Teams      []Team     `json:"teams,omitzero" msgpack:"teams,omitempty"`
	Region     string     `json:"region,omitzero" msgpack:"region,omitempty"`
	Attributes Attributes `json:"attributes,omitzero" msgpack:"attributes,omitempty"`
	Forced     bool       `json:"forced,omitzero" msgpack:"forced,omitempty"`
	Connection string     `json:"connection,omitzero" msgpack:"connection,omitempty"`
	// Game is set on a fill, whose teams hold only that game's newcomers.
	Game string `json:"game,omitzero" msgpack:"game,omitempty"`

	// DeadlineMS is when the ready check ends, in Unix time.
	DeadlineMS int64     `json:"deadline_ms,omitzero" msgpack:"deadline_ms,omitempty"`
	Accepted   PlayerIDs `json:"accepted,omitzero" msgpack:"accepted,omitempty"`

	Reason   string    `json:"reason,omitzero" msgpack:"reason,omitempty"`
	Declined PlayerIDs `json:"declined,omitzero" msgpack:"declined,omitempty"`
	Silent   PlayerIDs `json:"silent,omitzero" msgpack:"silent,omitempty"`
	Requeued PlayerIDs `json:"requeued,omitzero" msgpack:"requeued,omitempty"`
	// Dropped holds the other players whose tickets ended, such as a dodger's party.
	Dropped PlayerIDs `json:"dropped,omitzero" msgpack:"dropped,omitempty"`
}

// Team is one side of a match. A player's own view has no Rating or WinChance, which would give others' ratings away.
type Team struct {
	Rating    *float64 `json:"rating,omitzero" msgpack:"rating,omitempty"`
	WinChance *float64 `json:"win_chance,omitzero" msgpack:"win_chance,omitempty"`
	Players   []Seat   `json:"players" msgpack:"players"`
}

// Seat is one player in a match.
type Seat struct {
	ID       string   `json:"id" msgpack:"id"`
	Ticket   string   `json:"ticket" msgpack:"ticket"`
	Rating   *float64 `json:"rating,omitzero" msgpack:"rating,omitempty"`
	Tier     *Whole   `json:"tier,omitzero" msgpack:"tier,omitempty"`
	Role     string   `json:"role,omitzero" msgpack:"role,omitempty"`
	WaitedMS int64    `json:"waited_ms" msgpack:"waited_ms"`
	Data     string   `json:"data,omitzero" msgpack:"data,omitempty"`
	// Released is set, in a [Listing] only, for a player who has been removed or has queued again.
	Released bool `json:"released,omitzero" msgpack:"released,omitempty"`
}

// Removal counts the players whom a remove took out or released.
type Removal struct {
	Removed int `json:"removed" msgpack:"removed"`
}

// Estimate is an expected wait.
type Estimate struct {
	ETAMS int64 `json:"eta_ms" msgpack:"eta_ms"`
}

// Counts describes a queue since its journal began. Always,
// Joined + Requeued = Matched + Left + Expired + Waiting + Proposed, all counted in tickets.
type Counts struct {
	Queue string `json:"queue" msgpack:"queue"`
	// State is open, paused or draining.
	State    string `json:"state" msgpack:"state"`
	Waiting  int64  `json:"waiting" msgpack:"waiting"`
	Proposed int64  `json:"proposed" msgpack:"proposed"`
	Joined   int64  `json:"joined" msgpack:"joined"`
	Requeued int64  `json:"requeued" msgpack:"requeued"`
	Matched  int64  `json:"matched" msgpack:"matched"`
	Left     int64  `json:"left" msgpack:"left"`
	Expired  int64  `json:"expired" msgpack:"expired"`

	Matches   int64 `json:"matches" msgpack:"matches"`
	Backfills int64 `json:"backfills" msgpack:"backfills"`
	// LivePlayers are queued or proposed. HeldPlayers are in a retained match and
	// not yet released; HeldMatches have at least one such player.
	LivePlayers int64 `json:"live_players" msgpack:"live_players"`
	HeldPlayers int64 `json:"held_players" msgpack:"held_players"`
	HeldMatches int64 `json:"held_matches" msgpack:"held_matches"`

	// MeanWaitMS is over matched tickets. MeanDeviation, the standard deviation
	// of a match's ratings, and MeanTeamGap are over matches.
	MeanWaitMS    float64 `json:"mean_wait_ms" msgpack:"mean_wait_ms"`
	MeanDeviation float64 `json:"mean_deviation" msgpack:"mean_deviation"`
	MeanTeamGap   float64 `json:"mean_team_gap" msgpack:"mean_team_gap"`
}

// GameState says whether a backfill request still takes newcomers.
type GameState string

// An open request may have no open seats for now.
const (
	GameOpen      GameState = "open"
	GameCancelled GameState = "cancelled"
	GameExpired   GameState = "expired"
)

// Game is a backfill request as it stands.
type Game struct {
	ID        string    `json:"game" msgpack:"game"`
	Queue     string    `json:"queue" msgpack:"queue"`
	State     GameState `json:"state" msgpack:"state"`
	Revision  int64     `json:"revision" msgpack:"revision"`
	OpenSeats int       `json:"open_seats" msgpack:"open_seats"`
	// Reserved holds the newcomers whom no roster has shown yet.
	Reserved []string `json:"reserved" msgpack:"reserved"`
	// DeadlineMS is when an open request expires, in Unix time.
	DeadlineMS int64 `json:"deadline_ms,omitzero" msgpack:"deadline_ms,omitempty"`
}

// BatchReply answers a batch's requests in order.
type BatchReply struct {
	Replies []BatchResult `json:"replies" msgpack:"replies"`
}

// BatchResult holds a ticket's state or an error.
type BatchResult struct {
	Result *TicketState `json:"result,omitzero" msgpack:"result,omitempty"`
	Error  *Error       `json:"error,omitzero" msgpack:"error,omitempty"`
}

// Listing is a bounded look into a queue.
type Listing struct {
	AtMS   int64  `json:"at_ms" msgpack:"at_ms"`
	Counts Counts `json:"stats" msgpack:"stats"`
	Bands  []Band `json:"bands" msgpack:"bands"`
	// Waiting holds live players, earliest first: all of them, or an even sample.
	Waiting []Seat `json:"waiting" msgpack:"waiting"`
	// Matches holds the latest formed matches, newest first, without the players' data.
	Matches []MatchEvent `json:"matches" msgpack:"matches"`
}

// Band is a range of ratings and its expected wait.
type Band struct {
	From    float64 `json:"from" msgpack:"from"`
	To      float64 `json:"to" msgpack:"to"`
	ETAMS   int64   `json:"eta_ms" msgpack:"eta_ms"`
	Waiting int     `json:"waiting" msgpack:"waiting"`
}
