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
	Error *Error `json:"error"`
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
	Ticket string `json:"ticket"`
	Queue  string `json:"queue"`
	// Queues lists every queue of a ticket that joined with also. Queue is then the one that matched it, if any has.
	Queues   []string `json:"queues,omitzero"`
	State    State    `json:"state"`
	WaitedMS int64    `json:"waited_ms"`
	// ETAMS is the expected remaining wait of a queued ticket.
	ETAMS *int64 `json:"eta_ms,omitzero"`
	// ETAHighMS is the remaining wait that nine in ten such tickets do not exceed.
	ETAHighMS *int64 `json:"eta_high_ms,omitzero"`
	// TTLMS is how often a live ticket needs a status call, in a queue with ticket_ttl.
	TTLMS int64 `json:"ttl_ms,omitzero"`
	// WaitingOn is set in the reply to a status call.
	WaitingOn *Obstacle `json:"waiting_on,omitzero"`
	// Reason says why the ticket left or expired.
	Reason   string   `json:"reason,omitzero"`
	WaitedOn WaitedOn `json:"waited_on,omitzero"`
	Match    *Match   `json:"match,omitzero"`
	// Ranges and JoinedAs are set in a look-up. JoinedAs is the ticket's join, without the players' data.
	Ranges   []Range `json:"ranges,omitzero"`
	JoinedAs *Join   `json:"joined_as,omitzero"`
}

// Range is a waiting ticket's rating in one of its queues, and the rating gap that its wait has reached.
type Range struct {
	Queue  string  `json:"queue"`
	Rating float64 `json:"rating"`
	// Gap is nil if there is no limit.
	Gap *float64 `json:"gap,omitzero"`
}

// Obstacle says why a ticket is not matched yet.
type Obstacle struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	// Name is the rule, role, team, attribute or region in question.
	Name string `json:"name,omitzero"`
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
	ID         string     `json:"match"`
	Queue      string     `json:"queue"`
	State      MatchState `json:"state"`
	Teams      []Team     `json:"teams,omitzero"`
	Region     string     `json:"region,omitzero"`
	Attributes Attributes `json:"attributes,omitzero"`
	Forced     bool       `json:"forced,omitzero"`
	Connection string     `json:"connection,omitzero"`
	// Game is set on a fill, whose teams hold only that game's newcomers.
	Game string `json:"game,omitzero"`

	// DeadlineMS is when the ready check ends, in Unix time.
	DeadlineMS int64     `json:"deadline_ms,omitzero"`
	Accepted   PlayerIDs `json:"accepted,omitzero"`

	Reason   string    `json:"reason,omitzero"`
	Declined PlayerIDs `json:"declined,omitzero"`
	Silent   PlayerIDs `json:"silent,omitzero"`
	Requeued PlayerIDs `json:"requeued,omitzero"`
	// Dropped holds the other players whose tickets ended, such as a dodger's party.
	Dropped PlayerIDs `json:"dropped,omitzero"`
}

// Team is one side of a match. A player's own view has no Rating or WinChance, which would give others' ratings away.
type Team struct {
	Name      string   `json:"name,omitzero"`
	Rating    *float64 `json:"rating,omitzero"`
	WinChance *float64 `json:"win_chance,omitzero"`
	Players   []Seat   `json:"players"`
	OpenSeats int      `json:"open_seats,omitzero"`
	// Attributes holds the values that its players have in common, for each rule that asks for that within a team.
	Attributes Attributes `json:"attributes,omitzero"`
}

// Seat is one player in a match.
type Seat struct {
	ID       string   `json:"id"`
	Ticket   string   `json:"ticket"`
	Rating   *float64 `json:"rating,omitzero"`
	Tier     *Whole   `json:"tier,omitzero"`
	Role     string   `json:"role,omitzero"`
	WaitedMS int64    `json:"waited_ms"`
	WaitedOn WaitedOn `json:"waited_on,omitzero"`
	Data     string   `json:"data,omitzero"`
	// Released is set, in a [Listing] only, for a player who has been removed or has queued again.
	Released bool `json:"released,omitzero"`
}

// Removal counts the players whom a remove took out or released.
type Removal struct {
	Removed int `json:"removed"`
}

// Estimate is an expected wait.
type Estimate struct {
	ETAMS int64 `json:"eta_ms"`
	// ETAHighMS is the wait that nine in ten such tickets do not exceed.
	ETAHighMS int64 `json:"eta_high_ms"`
}

// Counts describes a queue since its journal began. Always,
// Joined + Requeued = Matched + MatchedElsewhere + Left + Expired + Waiting + Proposed, all counted in tickets.
type Counts struct {
	Queue string `json:"queue"`
	// State is open, paused or draining.
	State string `json:"state"`
	// StateReason is what the operator who set the state gave as the reason.
	StateReason string `json:"state_reason,omitzero"`
	Waiting     int64  `json:"waiting"`
	Proposed    int64  `json:"proposed"`
	Joined      int64  `json:"joined"`
	Requeued    int64  `json:"requeued"`
	Matched     int64  `json:"matched"`
	Left        int64  `json:"left"`
	Expired     int64  `json:"expired"`
	// MatchedElsewhere counts the tickets that waited here too, and that another queue took.
	MatchedElsewhere int64 `json:"matched_elsewhere"`

	Matches   int64 `json:"matches"`
	Backfills int64 `json:"backfills"`
	// LivePlayers are queued or proposed. HeldPlayers are in a retained match and
	// not yet released; HeldMatches have at least one such player.
	LivePlayers int64 `json:"live_players"`
	HeldPlayers int64 `json:"held_players"`
	HeldMatches int64 `json:"held_matches"`

	// MeanWaitMS is over matched tickets. MeanDeviation, the standard deviation
	// of a match's ratings, and MeanTeamGap are over matches.
	MeanWaitMS    float64 `json:"mean_wait_ms"`
	MeanDeviation float64 `json:"mean_deviation"`
	MeanTeamGap   float64 `json:"mean_team_gap"`

	// RecentWaitMS is the mean wait of the latest matches. MissesTarget says that the queue cannot keep it near its TargetWaitMS.
	RecentWaitMS int64 `json:"recent_wait_ms,omitzero"`
	TargetWaitMS int64 `json:"target_wait_ms,omitzero"`
	MissesTarget bool  `json:"misses_target,omitzero"`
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
	ID        string    `json:"game"`
	Queue     string    `json:"queue"`
	State     GameState `json:"state"`
	Revision  int64     `json:"revision"`
	OpenSeats int       `json:"open_seats"`
	// Reserved holds the newcomers whom no roster has shown yet.
	Reserved []string `json:"reserved"`
	// DeadlineMS is when an open request expires, in Unix time.
	DeadlineMS int64 `json:"deadline_ms,omitzero"`
}

// BatchReply answers a batch's requests in order.
type BatchReply struct {
	Replies []BatchResult `json:"replies"`
}

// BatchResult holds a ticket's state or an error.
type BatchResult struct {
	Result *TicketState `json:"result,omitzero"`
	Error  *Error       `json:"error,omitzero"`
}

// Listing is a bounded look into a queue.
type Listing struct {
	AtMS   int64  `json:"at_ms"`
	Counts Counts `json:"stats"`
	Bands  []Band `json:"bands"`
	// Waiting holds live players, earliest first: all of them, or an even sample.
	Waiting []Seat `json:"waiting"`
	// Matches holds the latest formed matches, newest first, without the players' data.
	Matches []MatchEvent `json:"matches"`
	// Blockers says what those who wait were last blocked on, the commonest first.
	Blockers []Blocker `json:"blockers,omitzero"`
	// Ticket or Match is what the request looked up.
	Ticket *TicketState `json:"ticket,omitzero"`
	Match  *Match       `json:"match,omitzero"`
}

// Blocker counts the players who wait on one [Obstacle].
type Blocker struct {
	Code    string `json:"code"`
	Name    string `json:"name,omitzero"`
	Players int    `json:"players"`
}

// Band is a range of ratings and its expected wait.
type Band struct {
	From    float64 `json:"from"`
	To      float64 `json:"to"`
	ETAMS   int64   `json:"eta_ms"`
	Waiting int     `json:"waiting"`
}
