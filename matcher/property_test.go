package matcher_test

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/muster/muster/matcher"
)

var rounds = flag.Int("rounds", 1, "multiplies the number of seeds that the property tests try")

// world plays random traffic under random rules, and checks each outcome against the model.
type world struct {
	model
	t       *testing.T
	random  *rand.Rand
	queue   *matcher.Matcher
	games   map[string]*runningGame
	shapes  [][]int
	parties bool
	issued  uint64
	// log holds every outcome, and counts how many there were of each kind.
	log    []string
	counts map[string]int
	// expired holds the tickets that the last tick ended.
	expired []string
}

var (
	smallShapes = [][]int{{1, 1}, {2, 2}, {3, 3}, {4}, {1, 3}, {2, 2, 2}, {1, 1, 1}}
	largeShapes = [][]int{{5, 5}, {25}, {6, 6}, {4, 4, 4, 4, 4, 4}, {1, 4}, {20, 20}, {3, 3, 3, 7}, {1}}
	regionNames = []string{"eu", "us", "asia"}
	mapNames    = []string{"dunes", "metro", "harbor"}
	roleNames   = []string{"tank", "healer", "dps"}
)

func newWorld(t *testing.T, seed uint64, shapes [][]int, counts map[string]int) *world {
	t.Helper()
	w := &world{t: t, random: seeded(seed), games: map[string]*runningGame{}, shapes: shapes, counts: counts}
	w.waiting, w.parties = map[string]*waiter{}, w.oneIn(2)
	w.rules = w.randomRules()
	w.queue = newQueue(t, w.rules).Matcher
	return w
}

func (w *world) oneIn(n int) bool { return w.random.IntN(n) == 0 }

func (w *world) someOf(names []string) (some []string) {
	for _, i := range w.random.Perm(len(names))[:1+w.random.IntN(len(names))] {
		some = append(some, names[i])
	}
	return some
}

func (w *world) randomRules() matcher.Rules {
	r := gapped(rising(float64(w.random.IntN(20)), float64(20+w.random.IntN(100)), 8*second), w.shapes[w.random.IntN(len(w.shapes))]...)
	r.MaxWait = time.Duration(4+w.random.IntN(8)) * second
	for _, option := range []func(){
		func() { r.TeamGap = rising(0, float64(w.random.IntN(12)), 6*second) },
		func() { r.TierGap = rising(1, 3, 8*second) },
		func() { r.PartyGap = rising(0, 2, 8*second) },
		func() { r.LatencyMS = rising(50, 100, 7*second) },
		func() { r.Shared = []string{"maps", "mode"}[:1+w.random.IntN(2)] },
		func() { r.WidenBy = matcher.Newest },
		func() { r.PartyRating = matcher.Max },
	} {
		if w.oneIn(4) {
			option()
		}
	}
	if w.oneIn(2) {
		r.OnTimeout, r.MinPlayers = matcher.Start, 1+w.random.IntN(r.Teams[0])
	}
	if w.oneIn(8) {
		r.Script = w.whimsicalScript()
	}
	if size := r.Teams[0]; size >= len(roleNames) && size == slices.Max(r.Teams) && w.oneIn(2) {
		r.Roles = slices.Repeat(roleNames, size)[:size]
		if w.oneIn(2) {
			r.RoleWeights = map[string]float64{"tank": 3, "healer": 1, "dps": 2}
		}
	}
	return r
}

func (w *world) randomPlayer(id string) matcher.Player {
	p := matcher.Player{ID: id, Rating: float64(w.random.IntN(60)) - 20}
	if w.rules.TierGap != nil || w.oneIn(2) {
		p.Tier = w.random.IntN(4)
	}
	if w.rules.Roles != nil && !w.oneIn(5) {
		p.Roles = w.someOf(roleNames)
	}
	if w.rules.LatencyMS != nil || w.oneIn(8) {
		p.LatencyMS = map[string]float64{}
		for _, region := range regionNames {
			p.LatencyMS[region] = float64(30 + 20*w.random.IntN(5))
		}
	}
	return p
}

func (w *world) randomAttributes() map[string][]string {
	if w.rules.Shared == nil {
		return nil
	}
	return map[string][]string{"maps": w.someOf(mapNames), "mode": w.someOf([]string{"ranked", "casual"})}
}

// recentPlayer names a player who may well be waiting.
func (w *world) recentPlayer() string { return fmt.Sprint("t", int(w.issued)-1-w.random.IntN(8)) }

func (w *world) join() {
	w.issued++
	t := matcher.Ticket{ID: fmt.Sprint("t", w.issued), Attributes: w.randomAttributes()}
	t.Players = []matcher.Player{w.randomPlayer(t.ID)}
	for w.parties && w.oneIn(2) && len(t.Players) < 5 {
		t.Players = append(t.Players, w.randomPlayer(fmt.Sprint(t.ID, "+", len(t.Players))))
	}
	if w.parties && w.oneIn(6) {
		t.Avoid = []string{w.recentPlayer()}
	}
	place := matcher.Place{Joined: w.now, Order: w.issued, Since: w.now}
	if w.oneIn(10) {
		place.Joined -= time.Duration(w.random.IntN(50)) * tick
	}
	_, err := w.queue.JoinAt(t, place, w.now)
	if checked := w.queue.Check(t); (err == nil) != (checked == nil) {
		w.t.Fatalf("JoinAt gave %v, but Check %v", err, checked)
	}
	if err == nil {
		w.waiting[t.ID] = &waiter{t, place}
	}
}

func (w *world) leave() {
	id := w.recentPlayer()
	if got := w.queue.Leave(id); got != (w.waiting[id] != nil) {
		w.t.Fatalf("Leave(%s) = %v", id, got)
	}
	delete(w.waiting, id)
}

func (w *world) setGame() {
	g := matcher.Game{ID: fmt.Sprint("g", w.random.IntN(4)), Region: w.someOf(regionNames)[0], Attributes: w.randomAttributes(), Avoid: []string{w.recentPlayer()}}
	wantOpen := 0
	for team, size := range w.rules.Teams {
		var members []matcher.Member
		for i := range max(0, size+1-w.random.IntN(5)) {
			member := matcher.Member{Player: w.randomPlayer(fmt.Sprint(g.ID, "-", team, "-", i))}
			if w.rules.Roles != nil {
				member.Role = w.someOf(roleNames)[0]
			}
			if w.oneIn(3) {
				member.Ticket = fmt.Sprint("party", team)
			}
			if team+i == 0 {
				member.ID = w.recentPlayer()
			}
			members = append(members, member)
		}
		g.Teams, wantOpen = append(g.Teams, members), wantOpen+max(0, size-len(members))
	}
	if open, err := w.queue.SetGame(g, w.now); err != nil || open != wantOpen {
		w.t.Fatalf("SetGame = %d, %v; want %d open seats", open, err, wantOpen)
	}
	if w.games[g.ID] == nil {
		w.games[g.ID] = &runningGame{opened: w.now}
	}
	w.games[g.ID].Game = g
}

func (w *world) closeGame() {
	id := fmt.Sprint("g", w.random.IntN(4))
	w.queue.CloseGame(id)
	delete(w.games, id)
}

func (w *world) setRules() {
	if fresh := w.randomRules(); w.oneIn(2) {
		w.rules = fresh
	} else {
		w.rules.RatingGap, w.rules.PartyGap, w.rules.MaxWait = fresh.RatingGap, fresh.PartyGap, fresh.MaxWait
	}
	dropped, err := w.queue.SetRules(w.rules, w.now)
	if err != nil {
		w.t.Fatal(err)
	}
	for _, t := range w.line() {
		if slices.Contains(dropped, t.ID) == (w.queue.Check(t.Ticket) == nil) {
			w.t.Fatalf("dropped %v, but Check(%s) = %v", dropped, t.ID, w.queue.Check(t.Ticket))
		}
	}
	for _, id := range dropped {
		delete(w.waiting, id)
	}
}

func (w *world) ask() {
	id := w.recentPlayer()
	if o, ok := w.queue.WaitingOn(id, w.now); ok != (w.waiting[id] != nil) || ok && (o.Code == "" || o.Message == "") {
		w.t.Fatalf("WaitingOn(%s) = %v, %v", id, o, ok)
	}
}

func (w *world) tick() {
	w.now += tick
	out := w.queue.Tick(w.now)
	w.log = append(w.log, fmt.Sprint(out))
	for _, match := range out.Matches {
		w.apply(match)
	}
	w.expire(out.Expired)
}

func (w *world) apply(match matcher.Match) {
	var err error
	if match.Game != "" {
		err = w.checkFill(match, w.games[match.Game])
	} else {
		err = w.checkMatch(match)
	}
	if err != nil {
		w.t.Fatalf("at %v under %+v\n%+v: %v", w.now, w.rules, match, err)
	}
	var seated []*waiter
	for _, id := range ticketsOf(match.Teams...) {
		seated = append(seated, w.waiting[id])
		delete(w.waiting, id)
	}
	// A team gap, a script or a game may rule out the earlier ticket.
	if w.rules.TeamGap == nil && w.rules.Script == nil && match.Game == "" {
		if passed := w.overtaken(seated, match.Forced); passed != nil {
			w.t.Fatalf("at %v under %+v\n%+v overtook %+v", w.now, w.rules, match, passed)
		}
	}
	w.counts[fmt.Sprintf("forced %v, fill %v", match.Forced, match.Game != "")]++
}

func (w *world) expire(ids []string) {
	w.expired = ids
	for _, id := range ids {
		if t := w.waiting[id]; t == nil || w.now < t.place.Since+w.rules.MaxWait {
			w.t.Fatalf("at %v %s expired early or twice", w.now, id)
		}
		delete(w.waiting, id)
		w.counts["expired"]++
	}
	for id, t := range w.waiting {
		if w.now >= t.place.Since+w.rules.MaxWait {
			w.t.Fatalf("at %v %s outlived its deadline", w.now, id)
		}
	}
	if w.queue.Len() != len(w.waiting) {
		w.t.Fatalf("Len = %d, want %d", w.queue.Len(), len(w.waiting))
	}
}

// playEverything mixes all the operations.
func (w *world) playEverything(ticks int) {
	rarity := []int{1, 2, 5, 15, 40}[w.random.IntN(5)]
	for range ticks {
		for range 4 {
			if w.oneIn(rarity) {
				w.join()
			}
		}
		for _, op := range []struct {
			oneIn int
			do    func()
		}{{4, w.leave}, {4, w.ask}, {12, w.setGame}, {20, w.closeGame}, {80, w.setRules}} {
			if w.oneIn(op.oneIn) {
				op.do()
			}
		}
		if w.oneIn(10) {
			w.now += tick
			w.expire(w.queue.Expire(w.now))
		} else {
			w.tick()
		}
	}
}

func eachSeed(t *testing.T, seeds int, play func(t *testing.T, seed uint64)) {
	t.Helper()
	for seed := range uint64(seeds * *rounds) {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) { play(t, seed) })
	}
}

func wantPlenty(t *testing.T, counts map[string]int, kinds ...string) {
	t.Helper()
	for _, kind := range kinds {
		if counts[kind] < 20 {
			t.Errorf("the traffic gave only %d of %q", counts[kind], kind)
		}
	}
}

const (
	ordinary = "forced false, fill false"
	forced   = "forced true, fill false"
	fill     = "forced false, fill true"
)

func TestNoPromiseIsBrokenAtAnySize(t *testing.T) {
	counts := map[string]int{}
	eachSeed(t, 100, func(t *testing.T, seed uint64) {
		t.Helper()
		newWorld(t, seed, slices.Concat(smallShapes, largeShapes), counts).playEverything(150)
	})
	wantPlenty(t, counts, ordinary, forced, fill, "expired")
}

func TestNoPromiseIsBrokenInAFlood(t *testing.T) {
	counts := map[string]int{}
	eachSeed(t, 12, func(t *testing.T, seed uint64) {
		t.Helper()
		w := newWorld(t, seed, [][][]int{{{3, 3}, {5}, {12}}, {{5, 5}, {6, 6}}, {{4, 4, 4}, {3, 3, 3, 3}}}[seed%3], counts)
		for w.rules.Roles == nil {
			w.setRules()
		}
		for range 2 {
			for target := len(w.waiting) + 1100; len(w.waiting) < target; {
				w.join()
			}
			w.tick()
		}
	})
	wantPlenty(t, counts, ordinary)
}

func TestTheSameInputGivesTheSameMatches(t *testing.T) {
	eachSeed(t, 8, func(t *testing.T, seed uint64) {
		t.Helper()
		a, b := newWorld(t, seed, largeShapes, map[string]int{}), newWorld(t, seed, largeShapes, map[string]int{})
		a.playEverything(100)
		if b.playEverything(100); !slices.Equal(a.log, b.log) {
			t.Error("two runs differ")
		}
	})
}

// After each tick no match may be left that is legal at half the wait, and no
// ticket may have expired while it had a legal match among those who still wait.
func TestSmallPoolsMatchWheneverBruteForceCan(t *testing.T) {
	counts := map[string]int{}
	eachSeed(t, 120, func(t *testing.T, seed uint64) {
		t.Helper()
		w := newWorld(t, seed, smallShapes, counts)
		for range 100 {
			for len(w.waiting) < 14 && w.oneIn(4) {
				w.join()
			}
			if w.oneIn(10) {
				w.leave()
			}
			w.tickAgainstBruteForce()
		}
	})
	wantPlenty(t, counts, ordinary, "expired")
}

func (w *world) tickAgainstBruteForce() {
	before := w.line()
	w.tick()
	if found := w.bruteForce(func(_ []*waiter, wait time.Duration) time.Duration { return wait / 2 }); found != nil {
		w.t.Fatalf("at %v under %+v\nheld too long: %+v", w.now, w.rules, found)
	}
	for _, t := range before {
		if !slices.Contains(w.expired, t.ID) {
			continue
		}
		w.waiting[t.ID] = t
		found := w.bruteForce(func(tickets []*waiter, wait time.Duration) time.Duration {
			if slices.Contains(tickets, t) {
				return wait
			}
			return wait / 2
		})
		if delete(w.waiting, t.ID); found != nil {
			w.t.Fatalf("at %v under %+v\n%s expired in spite of %+v", w.now, w.rules, t.ID, found)
		}
	}
}

func TestSoloQueuesOfAnySizeHoldNoWindowTooLong(t *testing.T) {
	counts := map[string]int{}
	eachSeed(t, 20, func(t *testing.T, seed uint64) {
		t.Helper()
		w, size := newWorld(t, seed, largeShapes, counts), []int{2, 5, 10, 25}[seed%4]
		w.rules = gapped(rising(0, float64(size), 10*second), size)
		w.queue, w.parties = newQueue(t, w.rules).Matcher, false
		for range 200 {
			for !w.oneIn(1+size/5) || w.oneIn(4) {
				w.join()
			}
			w.leave()
			w.tick()
			line := w.line()
			slices.SortStableFunc(line, func(a, b *waiter) int { return cmp.Compare(a.Players[0].Rating, b.Players[0].Rating) })
			for ; len(line) >= size; line = line[1:] {
				if gap := line[size-1].Players[0].Rating - line[0].Players[0].Rating; gap <= w.rules.RatingGap.At(w.curveWait(joinTimes(line[:size]))/2) {
					t.Fatalf("at %v a window of %v from %s is overdue", w.now, gap, line[0].ID)
				}
			}
		}
	})
	wantPlenty(t, counts, ordinary)
}

// Fourteen tickets for two teams of five have about 126,000 splits, of which a tight team gap leaves few or none.
func TestFiveAgainstFiveFindsTheRareFairSplit(t *testing.T) {
	counts := map[string]int{}
	eachSeed(t, 40, func(t *testing.T, seed uint64) {
		t.Helper()
		w := newWorld(t, seed, [][]int{{5, 5}}, counts)
		w.rules = open(5, 5)
		w.rules.TeamGap, w.rules.PartyGap = flat(0.3), flat(1)
		w.queue, w.parties = newQueue(t, w.rules).Matcher, true
		for len(w.waiting) < 8+int(seed%7) {
			w.join()
		}
		w.tickAgainstBruteForce()
	})
	wantPlenty(t, counts, ordinary)
}
