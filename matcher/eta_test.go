package matcher_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/muster/muster/matcher"
)

// etaQueue is a matcher on a virtual clock that notes each ticket's ETA and wait.
type etaQueue struct {
	*matcher.Matcher
	tb            testing.TB
	rules         matcher.Rules
	random        *rand.Rand
	now, nextTick time.Duration
	joins         []etaJoin
}

type etaJoin struct {
	ticket        matcher.Ticket
	at, eta, wait time.Duration
	matched       bool
}

// etaRules have a gap that widens from a fifth of a standard deviation of bellRated's ratings.
func etaRules(teams ...int) matcher.Rules {
	return matcher.Rules{
		Teams: teams, RatingGap: matcher.Curve{{Limit: 40}, {Wait: time.Minute, Limit: 640}},
		Tick: 100 * time.Millisecond, MaxWait: 2 * time.Minute,
	}
}

func newETAQueue(tb testing.TB, rules matcher.Rules) *etaQueue {
	tb.Helper()
	m, err := matcher.New(rules)
	if err != nil {
		tb.Fatal(err)
	}
	const unixTime = 1_800_000_000 * time.Second
	return &etaQueue{Matcher: m, tb: tb, rules: rules, random: rand.New(rand.NewPCG(7, 8)), now: unixTime, nextTick: unixTime}
}

func ratedAt(rating float64) matcher.Ticket {
	return matcher.Ticket{Players: []matcher.Player{{Rating: rating}}}
}

func bellRated(random *rand.Rand) matcher.Ticket { return ratedAt(1500 + 200*random.NormFloat64()) }

// join gives the ticket and its players ids; the ticket's is its index in q.joins.
func (q *etaQueue) join(t matcher.Ticket) time.Duration {
	t.ID = strconv.Itoa(len(q.joins))
	for i := range t.Players {
		t.Players[i].ID = t.ID + "-" + strconv.Itoa(i)
	}
	eta, err := q.Join(t, q.now)
	if err != nil || eta <= 0 || eta > q.rules.MaxWait {
		q.tb.Fatalf("join %s: ETA %v, error %v", t.ID, eta, err)
	}
	q.joins = append(q.joins, etaJoin{ticket: t, at: q.now, eta: eta})
	return eta
}

func (q *etaQueue) pass(d time.Duration) {
	for q.now += d; q.nextTick < q.now; q.nextTick += q.rules.Tick {
		for _, match := range q.Tick(q.nextTick).Matches {
			for _, team := range match.Teams {
				for _, seat := range team.Seats {
					i, _ := strconv.Atoi(seat.Ticket)
					q.joins[i].wait, q.joins[i].matched = q.nextTick-q.joins[i].at, true
				}
			}
		}
	}
}

// play lets tickets arrive at random, and returns those of the later half that were matched.
func (q *etaQueue) play(count int, perSecond float64, next func(*rand.Rand) matcher.Ticket) []etaJoin {
	for range count {
		q.pass(time.Duration(q.random.ExpFloat64() / perSecond * float64(time.Second)))
		q.join(next(q.random))
	}
	return slices.DeleteFunc(slices.Clone(q.joins[len(q.joins)-count/2:]), func(j etaJoin) bool { return !j.matched })
}

func medianOf(joins []etaJoin, of func(etaJoin) time.Duration) time.Duration {
	values := make([]time.Duration, len(joins))
	for i, j := range joins {
		values[i] = of(j)
	}
	slices.Sort(values)
	return values[len(values)/2]
}

func actualWait(j etaJoin) time.Duration { return j.wait }

func givenETA(j etaJoin) time.Duration { return j.eta }

// assertTrueETAs wants ETAs that are medians, with at most a part of the error of the best single figure.
func assertTrueETAs(t *testing.T, joins []etaJoin, part float64) {
	t.Helper()
	median := medianOf(joins, actualWait)
	var ours, single time.Duration
	var sooner, later float64
	for _, j := range joins {
		ours, single = ours+(j.wait-j.eta).Abs(), single+(j.wait-median).Abs()
		if j.wait < j.eta {
			sooner++
		} else if j.wait > j.eta {
			later++
		}
	}
	if got := float64(ours) / float64(single); got > part {
		t.Errorf("the error is %.2f of that of the median wait, want at most %.2f", got, part)
	}
	if max(sooner, later) > 0.6*float64(len(joins)) {
		t.Errorf("of %d tickets, %v were matched sooner than their ETA and %v later", len(joins), sooner, later)
	}
}

func TestETAsBeatHindsightOnAnyScale(t *testing.T) {
	for name, c := range map[string]struct {
		teams                    []int
		perSecond, scale, offset float64
	}{
		"duel":          {[]int{1, 1}, 1, 1, 0},
		"tiny ratings":  {[]int{3, 3}, 3, 1e-6, 0},
		"huge negative": {[]int{20}, 30, 1e6, -1e12},
	} {
		t.Run(name, func(t *testing.T) {
			rules := etaRules(c.teams...)
			for i := range rules.RatingGap {
				rules.RatingGap[i].Limit *= c.scale
			}
			assertTrueETAs(t, newETAQueue(t, rules).play(6000, c.perSecond, func(random *rand.Rand) matcher.Ticket {
				return ratedAt(bellRated(random).Players[0].Rating*c.scale + c.offset)
			}), 0.8)
		})
	}
}

func TestETAsFollowASlump(t *testing.T) {
	q := newETAQueue(t, etaRules(10))
	q.play(4000, 50, bellRated)
	assertTrueETAs(t, q.play(1000, 3, bellRated), 0.9)
}

func TestETAsCountInTheLoadFactor(t *testing.T) {
	rules := etaRules(2, 2)
	q := newETAQueue(t, rules)
	before := medianOf(q.play(2000, 10, bellRated), givenETA)
	rules.LoadFactor = 20
	if _, err := q.SetRules(rules, q.now); err != nil {
		t.Fatal(err)
	}
	if at := q.Estimate(ratedAt(1500), q.now); at < 2*before {
		t.Errorf("the ETA only went from %v to %v", before, at)
	}
	assertTrueETAs(t, q.play(3000, 10, bellRated), 1)
}

func TestETAFromCold(t *testing.T) {
	q := newETAQueue(t, etaRules(1, 1))
	if eta, bands := q.Estimate(ratedAt(1500), q.now), q.Bands(q.now); eta != q.rules.MaxWait || len(bands) != 0 {
		t.Errorf("an unused queue has the ETA %v and the bands %v", eta, bands)
	}
	q.join(ratedAt(1500))
	q.pass(10*time.Second + 30*time.Millisecond)
	if eta, _ := q.ETA("0", q.now); eta != q.rules.MaxWait-10*time.Second-30*time.Millisecond {
		t.Errorf("a lone player has the ETA %v, want the time to the deadline", eta)
	}
	if eta := q.Estimate(ratedAt(1510), q.now); eta != 70*time.Millisecond {
		t.Errorf("a close opponent has the ETA %v, want the next tick", eta)
	}
	// The gap admits 340 after 30 s, of which the first player has waited 10.
	if eta := q.Estimate(ratedAt(1840), q.now); (eta - 20*time.Second).Abs() > time.Second {
		t.Errorf("a distant opponent has the ETA %v, want about 20s", eta)
	}
	if _, ok := q.ETA("unknown", q.now); ok {
		t.Error("an unknown ticket has an ETA")
	}
}

func TestETAShortensAsARoomFills(t *testing.T) {
	q := newETAQueue(t, etaRules(20))
	for range 20 {
		q.pass(time.Second)
		q.join(ratedAt(1500))
	}
	for i := 4; i < 20; i++ {
		if want := time.Duration(19-i) * time.Second; (q.joins[i].eta - want).Abs() > want/4+time.Second {
			t.Errorf("player %d of 20, one a second, has the ETA %v, want about %v", i+1, q.joins[i].eta, want)
		}
	}
}

func TestETAForeseesAForcedMatch(t *testing.T) {
	rules := etaRules(20)
	rules.OnTimeout, rules.MinPlayers = matcher.Start, 2
	q := newETAQueue(t, rules)
	q.join(ratedAt(0))
	q.pass(100 * time.Second)
	if eta := q.join(ratedAt(5000)); eta != 20*time.Second {
		t.Errorf("the ETA is %v, want the 20s to the first player's deadline", eta)
	}
}

func TestETAsDriftToMaxWaitWhenNobodyComes(t *testing.T) {
	q := newETAQueue(t, etaRules(10))
	q.play(2000, 20, bellRated)
	for _, j := range q.joins {
		q.Leave(j.ticket.ID)
	}
	last := time.Duration(0)
	for range 4 {
		q.pass(q.rules.MaxWait/4 + q.rules.Tick)
		least := slices.MinFunc(q.Bands(q.now), func(a, b matcher.Band) int { return int(a.ETA - b.ETA) }).ETA
		if least < last || least < 5*time.Second {
			t.Errorf("the shortest ETA of a band went from %v to %v", last, least)
		}
		last = least
	}
	if eta := q.Estimate(ratedAt(1500), q.now); last != q.rules.MaxWait || eta != last {
		t.Errorf("after max_wait of silence the bands say %v and an estimate %v", last, eta)
	}
	q.play(100, 20, bellRated)
	if eta := q.Estimate(ratedAt(1500), q.now); eta > 10*time.Second {
		t.Errorf("five seconds after players came back the ETA is %v", eta)
	}
}

func TestAPauseTeachesNothing(t *testing.T) {
	q := newETAQueue(t, etaRules(10))
	q.play(2000, 20, bellRated)
	for range 1000 {
		q.now += q.rules.Tick
		q.Expire(q.now)
		if eta := q.join(bellRated(q.random)); eta != q.rules.MaxWait {
			t.Fatalf("a paused queue gives the ETA %v", eta)
		}
	}
	q.nextTick = q.now
	assertTrueETAs(t, q.play(600, 10, bellRated), 0.9)
}

func TestAFloodOfJoinsGetsItsBandsETAs(t *testing.T) {
	rules := etaRules(10)
	rules.RatingGap = matcher.Curve{{Limit: 1}, {Wait: time.Minute, Limit: 61}}
	joins := newETAQueue(t, rules).play(30_000, 3000, bellRated)
	assertTrueETAs(t, joins, 1)
}

func TestAFloodIntoANewQueueSoonGetsShortETAs(t *testing.T) {
	q := newETAQueue(t, etaRules(10))
	for i := range 3000 {
		if eta := q.join(bellRated(q.random)); i > 300 && eta > q.rules.MaxWait/4 {
			t.Fatalf("join %d has the ETA %v", i, eta)
		}
	}
}

func TestBandsCoverEveryTicketAndHoldStill(t *testing.T) {
	q := newETAQueue(t, etaRules(10))
	q.play(3000, 20, bellRated)
	first := q.Bands(q.now)
	q.join(ratedAt(-matcher.MaxRating))
	q.join(ratedAt(matcher.MaxRating))
	for range 20 {
		q.play(50, 20, bellRated)
		bands := q.Bands(q.now)
		if len(bands) != len(first) || bands[1].From != first[1].From {
			t.Fatalf("the bands went from %v to %v", first, bands)
		}
		for _, j := range q.joins {
			if _, waits := q.ETA(j.ticket.ID, q.now); waits {
				rating := j.ticket.Players[0].Rating
				bands[slices.IndexFunc(bands, func(b matcher.Band) bool { return b.From <= rating && rating < b.To })].Waiting--
			}
		}
		for i, b := range bands {
			if b.Waiting != 0 || math.Mod(b.From, 50) != 0 || i > 0 && b.From != bands[i-1].To {
				t.Fatalf("band %d is miscounted by %d, or has odd bounds: %+v", i, b.Waiting, b)
			}
		}
		if middle, edge := bands[len(bands)/2].ETA, bands[0].ETA; middle >= edge {
			t.Errorf("common ratings wait %v and rare ones %v", middle, edge)
		}
	}
}

func TestRecoveredTicketsAreInBandsButNoTraffic(t *testing.T) {
	q := newETAQueue(t, etaRules(200))
	for i := range 100 {
		id, place := strconv.Itoa(i), matcher.Place{Joined: q.now - time.Minute, Order: uint64(i), Since: q.now - time.Minute}
		eta, err := q.JoinAt(matcher.Ticket{ID: id, Players: []matcher.Player{{ID: id, Rating: float64(i)}}}, place, q.now)
		if err != nil || eta != q.rules.MaxWait-time.Minute {
			t.Fatalf("ticket %d: ETA %v, error %v", i, eta, err)
		}
	}
	if bands := q.Bands(q.now); len(bands) != 20 || bands[1] != (matcher.Band{From: 5, To: 10, ETA: q.rules.MaxWait, Waiting: 5}) {
		t.Errorf("the bands are %v", bands)
	}
}

func TestAskingChangesNoETA(t *testing.T) {
	quiet, asked := newETAQueue(t, etaRules(6)), newETAQueue(t, etaRules(6))
	for i := range 200 {
		quiet.play(5, 10, bellRated)
		asked.play(5, 10, bellRated)
		asked.Bands(asked.now)
		asked.ETA(strconv.Itoa(5*i), asked.now)
		asked.Estimate(ratedAt(float64(i)), asked.now)
	}
	if !slices.EqualFunc(quiet.joins, asked.joins, func(a, b etaJoin) bool { return a.eta == b.eta }) {
		t.Error("the same joins got other ETAs")
	}
}

func BenchmarkETA(b *testing.B) {
	for _, seats := range []int{2, 25, 100} {
		q := newETAQueue(b, etaRules(seats))
		q.play(5000, float64(seats), bellRated)
		ticket := ratedAt(0)
		run := func(name string, ask func()) {
			b.Run(name+"/seats="+strconv.Itoa(seats), func(b *testing.B) {
				for b.Loop() {
					ticket.Players[0].Rating = 1500 + 200*q.random.NormFloat64()
					ask()
				}
			})
		}
		run("estimate", func() { q.Estimate(ticket, q.now) })
		run("bands", func() { q.Bands(q.now) })
		q.pass(2 * q.rules.MaxWait)
		run("idle bands", func() { q.Bands(q.now) })
	}
}
