package matcher_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/matcher"
)

var rounds = flag.Int("rounds", 1, "multiplies the number of seeds that the property tests try")

// world plays random traffic under random rules, and checks each outcome against the model.
type world struct {
	model
	t      *testing.T
	random *rand.Rand
	queue  *matcher.Matcher
	// sizes holds the team sizes among which the rules choose. step is the time between ticks.
	sizes [][]int
	step  time.Duration
	// parties and terms say whether tickets may have several players, and terms of their own.
	parties, terms bool
	issued         uint64
	// times holds those that have passed during the tick. A turn keeps the time at which it began.
	times []time.Duration
	// onMatch and onExpiry, if they are set, see each outcome while its tickets still wait.
	onMatch  func(*lineup)
	onExpiry func(*waiter)
	// counts says how many outcomes there were of each kind.
	counts map[string]int
}

// The kinds of outcome.
const (
	full, short, forced, fill = "full match", "short match", "forced match", "fill"
	expiry, refusal           = "expiry", "refusal"
)

func newWorld(t *testing.T, seed uint64, sizes [][]int, counts map[string]int) *world {
	t.Helper()
	w := &world{t: t, random: seeded(seed), sizes: sizes, step: 4 * tick, counts: counts}
	w.parties, w.terms = w.oneIn(2), w.oneIn(3)
	w.start(w.randomRules())
	return w
}

func (w *world) start(rules matcher.Rules) {
	w.waiting, w.games, w.queue = map[string]*waiter{}, map[string]*runningGame{}, newQueue(w.t, rules).Matcher
	w.useRules(rules)
}

func eachSeed(t *testing.T, seeds int, play func(t *testing.T, seed uint64)) {
	t.Helper()
	for seed := range uint64(seeds * *rounds) {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) { play(t, seed) })
	}
}

// wantPlenty fails a test whose random traffic missed what it is about.
func wantPlenty(t *testing.T, counts map[string]int, kinds ...string) {
	t.Helper()
	t.Log(counts)
	for _, kind := range kinds {
		if counts[kind] < 20 && !t.Failed() {
			t.Errorf("the traffic gave only %d of %q", counts[kind], kind)
		}
	}
}

func (w *world) fail(format string, args ...any) {
	w.t.Helper()
	var queue strings.Builder
	for _, t := range w.line()[:min(len(w.waiting), 16)] {
		fmt.Fprintf(&queue, "\n\t%v", t)
	}
	declared, _ := json.Marshal(w.rules.Declared)
	w.t.Fatalf("at %v: %s\nrules: %+v\ndeclared: %s\nwaiting:%s", w.now, fmt.Sprintf(format, args...), w.rules, declared, &queue)
}

func (w *waiter) String() string {
	text := fmt.Sprintf("%s %v no-fill %v, avoids %v, requires %v:", w.ID, w.place, w.NoFill, w.Avoid, w.Require)
	for _, p := range w.people {
		text += fmt.Sprintf(" (%v %v%s)", p.Roles, p.LatencyMS, describeAttributes(p.Attributes))
	}
	return text
}

func (w *world) join() {
	place := matcher.Place{Joined: w.now, Since: w.now}
	if w.oneIn(10) { // it returns to the queue
		place.Joined -= w.someTime()
	}
	w.joinAt(w.randomTicket(), place)
}

// joinAt holds JoinAt and Check to the model.
func (w *world) joinAt(t matcher.Ticket, place matcher.Place) {
	place.Order = w.issued
	_, err := w.queue.JoinAt(t, place, w.now)
	place.Joined -= t.HeadStart
	joined := &waiter{Ticket: t, place: place, entered: w.now}
	if checked, admits := w.queue.Check(t), w.admits(joined); (err == nil) != admits || (checked == nil) != admits {
		w.fail("JoinAt gave %v and Check %v, but the model admits %v: %v", err, checked, joined, admits)
	}
	if err != nil {
		w.counts[refusal]++
		return
	}
	w.waiting[t.ID] = joined
}

func (w *world) leave() {
	id, leave := w.recentPlayer(), w.queue.Leave
	if w.oneIn(2) {
		leave = func(id string) bool { return w.queue.MatchedElsewhere(id, w.now) }
	}
	if got := leave(id); got != (w.waiting[id] != nil) {
		w.fail("%s left: %v", id, got)
	}
	delete(w.waiting, id)
}

func (w *world) setGame() {
	g := w.randomGame()
	want := (&lineup{model: &w.model, seats: g.roster}).allOpenSeats()
	if open, err := w.queue.SetGame(g.Game, w.now); err != nil || open != want {
		w.fail("SetGame = %d, %v; want %d open seats", open, err, want)
	}
	if known := w.games[g.ID]; known != nil {
		g.opened = known.opened
	}
	w.games[g.ID] = g
}

func (w *world) closeGame() {
	id := fmt.Sprint("g", w.random.IntN(3))
	w.queue.CloseGame(id)
	delete(w.games, id)
}

func (w *world) setRules() {
	rules := w.randomRules()
	if w.oneIn(2) {
		fresh := rules
		rules = w.rules
		rules.RatingGap, rules.TargetWait, rules.PartyGap, rules.MaxWait = fresh.RatingGap, fresh.TargetWait, fresh.PartyGap, fresh.MaxWait
	} else {
		for id := range w.games { // their rosters were made for the old rules
			w.queue.CloseGame(id)
		}
		clear(w.games)
	}
	dropped, err := w.queue.SetRules(rules, w.now)
	if err != nil {
		w.t.Fatal(err)
	}
	w.useRules(rules)
	for _, t := range w.line() {
		if slices.Contains(dropped, t.ID) == w.admits(t) {
			w.fail("dropped %v, which is wrong about %v", dropped, t)
		}
	}
	maps.DeleteFunc(w.waiting, func(id string, _ *waiter) bool { return slices.Contains(dropped, id) })
}

// ask puts every question about a recent ticket.
func (w *world) ask() {
	id := w.recentPlayer()
	t := w.waiting[id]
	obstacle, known := w.queue.WaitingOn(id, w.now)
	forecast, foreseen := w.queue.Forecast(id, w.now)
	if known != (t != nil) || foreseen != known {
		w.fail("%s is known: %v, %v", id, known, foreseen)
	}
	if t == nil {
		return
	}
	if obstacle.Code == "" || obstacle.Message == "" || forecast.ETA < 0 || forecast.High < forecast.ETA || forecast.High > max(0, w.deadline(t)-w.now) {
		w.fail("%s is told %+v and %+v", id, obstacle, forecast)
	}
	if err := w.checkWaitedOn(t, w.queue.WaitedOn(id, w.now)); err != nil {
		w.fail("%v", err)
	}
}

// meddle may do anything but join and tick.
func (w *world) meddle() {
	w.sometimes(3, w.leave, w.ask)
	w.sometimes(8, w.setGame)
	w.sometimes(12, w.closeGame)
	w.sometimes(40, w.setRules)
}

func (w *world) tick() {
	w.now += w.step
	w.tickNow()
}

func (w *world) tickNow() {
	w.times = []time.Duration{w.now}
	w.apply(w.queue.Tick(w.now))
	w.checkDeadlines(w.line(), w.now)
}

func (w *world) pausedTick() {
	w.now += w.step
	for _, id := range w.queue.Expire(w.now) {
		w.expire(id)
	}
	w.checkDeadlines(w.line(), w.now)
}

// apply checks what a tick or a slice has decided, and takes its tickets out of the model.
func (w *world) apply(out matcher.Outcome) {
	for _, match := range out.Matches {
		w.applyMatch(match)
	}
	for i, id := range out.Expired {
		if t := w.waiting[id]; t != nil {
			w.atSomeTime(func() error { return w.checkWaitedOn(t, out.ExpiredOn[i]) })
			if w.onExpiry != nil {
				w.onExpiry(t)
			}
		}
	}
	for _, id := range out.Expired {
		w.expire(id)
	}
	blocked := 0
	for _, b := range w.queue.Blockers() {
		blocked += b.Players
	}
	for _, t := range w.waiting {
		blocked -= len(t.people)
	}
	if w.queue.Len() != len(w.waiting) || blocked != 0 {
		w.fail("Len = %d, want %d; Blockers is off by %d players", w.queue.Len(), len(w.waiting), blocked)
	}
}

// atSomeTime wants a check to pass at one of the tick's times.
func (w *world) atSomeTime(check func() error) {
	defer func(now time.Duration) { w.now = now }(w.now)
	var err error
	for _, w.now = range w.times {
		err = check()
		if err == nil {
			return
		}
	}
	w.fail("%v", err)
}

func (w *world) applyMatch(match matcher.Match) {
	w.atSomeTime(func() error {
		l, err := w.checkMatch(match)
		if err != nil {
			return fmt.Errorf("%+v: %w", match, err)
		}
		if w.onMatch != nil {
			w.onMatch(l)
		}
		w.take(l)
		return nil
	})
}

// take ends the tickets of a legal lineup.
func (w *world) take(l *lineup) {
	for _, s := range l.newcomers() {
		delete(w.waiting, s.ID)
	}
	switch {
	case l.game != nil:
		w.counts[fill]++
		for i := range l.seats {
			l.seats[i].inGame = true
		}
		l.game.roster = l.seats
		return
	case l.forced:
		w.counts[forced]++
	case l.allOpenSeats() > 0:
		w.counts[short]++
	default:
		w.counts[full]++
	}
	// With a team gap or a script, the matcher gives up on exchanges after a few have been refused.
	if w.rules.TeamGap == nil && w.rules.Script == nil {
		if passed := l.overtaken(); passed != nil {
			w.fail("%v was overtaken by%v", passed, l)
		}
	}
}

func (w *world) expire(id string) {
	if t := w.waiting[id]; t == nil || w.now < w.deadline(t) {
		w.fail("%s expired early or twice", id)
	}
	delete(w.waiting, id)
	w.counts[expiry]++
}

// checkDeadlines wants none of some tickets to wait on, whose time was up when a tick started.
func (w *world) checkDeadlines(tickets []*waiter, start time.Duration) {
	for _, t := range tickets {
		if w.waiting[t.ID] != nil && start >= w.deadline(t) {
			w.fail("%s outlived its deadline", t.ID)
		}
	}
}
