package rule

import (
	"time"

	"github.com/muster/muster/matcher/internal/model"
)

// Rule is one thing that a match must keep. Embed [base] for the methods that a rule does not need.
type Rule interface {
	// Admit refuses a ticket that could never pass. It may keep what it reads in the ticket's facts.
	Admit(e *model.Entry) error
	// Add judges the lineup's last pick against the earlier ones. No later pick may improve the verdict.
	// It has been called for each earlier pick, so the rule may keep [running] totals.
	Add(l *model.Lineup) Verdict
	// Check judges what shows only in a finished lineup.
	Check(l *model.Lineup) Verdict
}

// Verdict says from when a lineup keeps a rule. The zero Verdict means now.
type Verdict struct {
	// Wait is the wait that the lineup must have reached.
	Wait time.Duration
	// Delay is the time that must still pass, for a rule that reads each ticket's own wait.
	Delay time.Duration
	// Penalty is added to the lineup's. A penalty of 1 is one player's usual allowance.
	Penalty float64
}

var never = Verdict{Delay: model.Never}

// Traits describe a rule to those who cannot know it by name.
type Traits struct {
	// Obstacle is what a ticket is told when this rule holds it up.
	model.Obstacle
	// NameFor, if it is set, gives the obstacle's name for one ticket.
	NameFor func(*model.Entry) string
	// Counted, if it is set, replaces the message, given the players who pass and those needed.
	Counted string
	// Closeness marks the four gaps, which a forced match waives and by which a match falls overdue.
	Closeness bool
	// ByTeam says that the rule tells teammates from opponents.
	ByTeam bool
	// Sorts says that the rule only tells which teams a ticket may be in, and has a demand for each.
	Sorts bool
	// SparesSolos says that the rule passes any run of plain solo players who are close enough in rating.
	SparesSolos bool
	// Keys, if it is set, lists values of which all tickets of a match must share one. The pool indexes them.
	Keys func(*model.Entry) []string
	// Refusal is why a ticket is refused that this rule would not seat even alone.
	Refusal string
}

// Demand is a kind of player that a match needs some of. The pool indexes those who supply it, so
// that the search can find them behind a crowd, and a shortage has a name and an ETA of its own.
type Demand struct {
	// Code and Name are those of the obstacle. Noun and Plural are for its message: "no support in range".
	Code, Name, Noun, Plural string
	// Supply counts what a ticket brings.
	Supply func(*model.Entry) int
	// Need counts what a match needs at the least.
	Need func(Needs) int
	// AnyoneAfter, unless it is 0, is the wait from which every player supplies the demand.
	AnyoneAfter time.Duration
}

// Needs is what a [Demand] depends on.
type Needs struct {
	// Least holds the fewest players in each team, which is 0 for one that need not play.
	Least []int
	// Ticket is the one whose match is looked for.
	Ticket *model.Entry
	Wait   time.Duration
	Forced bool
}

// playing counts the teams that must have players.
func (n Needs) playing() (teams int) {
	for _, least := range n.Least {
		teams += min(least, 1)
	}
	return teams
}

// A describer adds to a match what its rule has found out about the finished lineup.
type describer interface {
	describe(l *model.Lineup, match *model.Match)
}

// A gameChecker refuses a running game that lacks what its rule needs.
type gameChecker interface {
	checkGame(g *model.Game) error
}

// base passes everything.
type base struct{}

func (base) Admit(*model.Entry) error    { return nil }
func (base) Add(*model.Lineup) Verdict   { return Verdict{} }
func (base) Check(*model.Lineup) Verdict { return Verdict{} }

// slot is a rule's place among each ticket's facts.
type slot int

func (s slot) fact(e *model.Entry) *model.Fact { return &e.Party.Facts[s] }

// running holds a rule's total after each pick. Item 0 stands for no pick at all.
type running[T any] []T

// step returns the total before the last pick, and the place for the total with it.
// The totals are those of the pick's team or of the whole match.
func (r *running[T]) step(l *model.Lineup, withinTeam bool) (before, after *T) {
	n := len(l.Picks)
	for len(*r) <= n {
		*r = append(*r, *new(T))
	}
	if withinTeam {
		return &(*r)[l.Top().Previous+1], &(*r)[n]
	}
	return &(*r)[n-1], &(*r)[n]
}

// ofTeam returns the total of a team that has players.
func (r running[T]) ofTeam(l *model.Lineup, team int) *T { return &r[l.Sides[team].Last+1] }

// ofMatch returns the total of a lineup that has players.
func (r running[T]) ofMatch(l *model.Lineup) *T { return &r[len(l.Picks)] }
