package matcher

// Work is counted in steps of about 50 ns, never in time, so that runs repeat exactly.
//
// A tick always takes each ticket's first and last turns. All other work could wait or be done more
// roughly, and comes from a budget, so that no queue takes much more time than its traffic needs.

const (
	// sliceSteps is the work after which [Matcher.Continue] returns.
	// In a pool that is too large for the processor's cache, that takes over a millisecond.
	sliceSteps = 5000
	// scriptSteps is what a script may take in one search.
	scriptSteps = 20_000
	// ticketSteps is the bookkeeping for one ticket.
	ticketSteps = 6
)

// A turn's effort is the steps that it may spend on improving the first match that it finds. A tick's turns share tickEffort.
// A tick with so many that each gets leastEffort is a flood.
const (
	tickEffort  = 40_000
	leastEffort = 100
	mostEffort  = 3000
)

func shareOfEffort(turns int) int { return min(max(tickEffort/(1+turns), leastEffort), mostEffort) }

// patienceFor is how long a turn with some effort may look for its first match.
func patienceFor(effort int) int { return 2*effort + leastPatience }

const leastPatience = 1500

// budget holds the steps that are left for each kind of work until the next tick.
type budget struct {
	// timedTurns is for those that find no match. The rest come first in the next tick.
	timedTurns int
	// games is for running games that find nobody. The next tick starts with those that were left.
	games int
	// forecasts is for those of joins, and questions for all other requests. Past them a ticket gets
	// what is known without a search: the cause at its last turn, and the usual wait of its kind.
	forecasts, questions int
	// resuming is for searches that ran out of steps. It alone is saved up from tick to tick.
	resuming int
}

const resumingPerTick, mostResuming = 5000, 4_000_000

// renew starts a tick that follows so many joins. The nearer that is to a flood, the less it can spare, down to a quarter.
// A tick that overruns gets no more for its own work, or it might never end.
func (b *budget) renew(joins int, overruns bool) {
	const calm = 4 * leastEffort
	spare := func(steps int) int { return steps * min(shareOfEffort(joins), calm) / calm }
	b.forecasts, b.questions, b.resuming = spare(40_000), spare(60_000), min(b.resuming+resumingPerTick, mostResuming)
	if !overruns {
		b.timedTurns, b.games = spare(100_000), 100_000
	}
}

func fullBudget() budget {
	b := budget{resuming: mostResuming}
	b.renew(0, false)
	return b
}
