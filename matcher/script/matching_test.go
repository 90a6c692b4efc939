package script

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/muster/muster/matcher"
)

const shippedScript = "../../deploy/examples/moba.lua"

func openRules(teams ...int) matcher.Rules {
	return matcher.Rules{Teams: teams, RatingGap: matcher.Curve{{Limit: math.Inf(1)}}, Tick: 100 * time.Millisecond, MaxWait: 3 * time.Minute}
}

func laneRules() matcher.Rules {
	rules := openRules(5, 5)
	rules.Roles = []string{"top", "bot", "mid", "jungle", "support"}
	return rules
}

func newMatcher(tb testing.TB, rules matcher.Rules, script *Script, tickets ...matcher.Ticket) *matcher.Matcher {
	tb.Helper()
	rules.Script = script
	m, err := matcher.New(rules)
	if err != nil {
		tb.Fatal(err)
	}
	for _, ticket := range tickets {
		if _, err := m.Join(ticket, 0); err != nil {
			tb.Fatal(err)
		}
	}
	return m
}

func party(id string, players ...matcher.Player) matcher.Ticket {
	for i := range players {
		players[i].ID = id + strconv.Itoa(i)
	}
	return matcher.Ticket{ID: id, Players: players}
}

func player(tier int, rating float64, roles ...string) matcher.Player {
	return matcher.Player{Tier: tier, Rating: rating, Roles: roles}
}

// firstMatch ticks each second until a match forms, and says when.
func firstMatch(t *testing.T, m *matcher.Matcher) (matcher.Match, time.Duration) {
	t.Helper()
	for now := time.Duration(0); m.Len() > 0; now += time.Second {
		if matches := m.Tick(now).Matches; len(matches) > 0 {
			return matches[0], now
		}
	}
	t.Fatal("no match formed")
	return matcher.Match{}, 0
}

func TestScoreRatesTeamsAndSwaps(t *testing.T) {
	rules := laneRules()
	rules.TierGap = matcher.Curve{{Limit: 2}}
	tickets := map[string]matcher.Ticket{
		"a": party("a", player(1, 10, "top"), player(2, 20, "bot")),
		"b": party("b", player(2, 10, "mid"), player(3, 30, "jungle"), player(2, 20, "support")),
		"c": party("c", player(3, 20, "jungle")),
		"d": party("d", player(1, 12, "top"), player(2, 20, "bot"), player(3, 30, "mid"), player(2, 13, "support")),
	}
	s := load(t, `local weights = {top = 0.3, bot = 0.2, mid = 0.2, jungle = 0.2, support = 0.1}
		function score(team)
			local sum = 0
			for _, player in ipairs(team.players) do sum = sum + weights[player.seat] * player.rating end
			return sum
		end`, rules)
	m := newMatcher(t, rules, s, tickets["a"], tickets["b"], tickets["c"], tickets["d"])
	match, _ := firstMatch(t, m)
	slices.SortFunc(match.Teams, func(a, b matcher.Team) int { return cmp.Compare(a.Rating, b.Rating) })
	describe := func(teams []matcher.Team) string {
		return fmt.Sprintf("%.1f at %.2f, %.1f at %.2f", teams[0].Rating, teams[0].WinChance, teams[1].Rating, teams[1].WinChance)
	}
	if got := describe(match.Teams); got != "17.0 at 0.50, 18.9 at 0.50" {
		t.Fatalf("the teams are %s", got)
	}

	swapped := make([][]matcher.Member, 2)
	for i, team := range match.Teams {
		for _, seat := range team.Seats {
			if other, ok := map[string]string{"top": "jungle", "jungle": "top"}[seat.Role]; ok && i == 0 {
				seat.Role = other
			}
			swapped[i] = append(swapped[i], matcher.Member{Player: tickets[seat.Ticket].Players[seat.Player], Role: seat.Role})
		}
	}
	teams, err := m.Rate(swapped)
	if err != nil || describe(teams) != "19.0 at 0.50, 18.9 at 0.50" {
		t.Errorf("after the swap the teams are %v, error %v", teams, err)
	}
}

func TestOthersMatchWhenTheScriptFailsForOneTicket(t *testing.T) {
	for _, mistake := range []string{`error("no such player")`, `while true do end`} {
		for place := range 4 {
			rules := openRules(1, 1)
			s := load(t, `function match(a, b)
				if a.players[1].id == "bad0" then `+mistake+` end
				return true
			end`, rules)
			var tickets []matcher.Ticket
			for _, id := range slices.Insert([]string{"a", "b", "c", "d"}, place, "bad") {
				tickets = append(tickets, party(id, player(0, 1500)))
			}
			m := newMatcher(t, rules, s, tickets...)
			if matches := m.Tick(time.Second).Matches; len(matches) != 2 || !m.Leave("bad") {
				t.Errorf("%s in place %d: matches %v", mistake, place, matches)
			}
			if count, first := s.Failures(); count == 0 || first == nil {
				t.Errorf("%s in place %d: %d failures, the first %v", mistake, place, count, first)
			}
		}
	}
}

const rivals = `asked = 0
	function compatible(a, b)
		asked = asked + 1
		local x, y = a.players[1].attributes.clan[1], b.players[1].attributes.clan[1]
		if x == "feud" and y == "feud" then return false end
		return x ~= y or 30
	end
	function score() return asked end`

func ofClan(id, clan string) matcher.Ticket {
	return party(id, matcher.Player{Attributes: map[string][]string{"clan": {clan}}})
}

func TestCompatibleKeepsTicketsApartUntilItsWait(t *testing.T) {
	for _, teams := range [][]int{{1, 1}, {2}} {
		for widenBy, want := range map[matcher.WidenBy]time.Duration{matcher.Oldest: 30 * time.Second, matcher.Newest: 40 * time.Second} {
			rules := openRules(teams...)
			rules.WidenBy = widenBy
			s := load(t, rivals, rules)
			m := newMatcher(t, rules, s, ofClan("a", "red"))
			if _, err := m.Join(ofClan("b", "red"), 10*time.Second); err != nil {
				t.Fatal(err)
			}
			now := 10 * time.Second
			for now < time.Minute && len(m.Tick(now).Matches) == 0 {
				now += time.Second
			}
			if asked, _ := s.Score(duo()); now != want || asked != 1 {
				t.Errorf("teams %v, widen by %v: matched at %v after %v calls, want %v and 1", teams, widenBy, now, asked, want)
			}
		}
	}
}

func TestCompatibleHoldsInForcedMatchesAndFills(t *testing.T) {
	rules := openRules(2, 2)
	rules.OnTimeout, rules.MinPlayers = matcher.Start, 2
	for clan, want := range map[string]int{"feud": 0, "red": 1} {
		forcing := newMatcher(t, rules, load(t, rivals, rules), ofClan("a", "feud"), ofClan("b", clan))
		filling := newMatcher(t, rules, load(t, rivals, rules), ofClan("b", clan))
		game := matcher.Game{ID: "g", Teams: [][]matcher.Member{{{Player: ofClan("a", "feud").Players[0]}}, nil}}
		if _, err := filling.SetGame(game, 0); err != nil {
			t.Fatal(err)
		}
		if forced, fills := forcing.Tick(rules.MaxWait).Matches, filling.Tick(time.Second).Matches; len(forced) != want || len(fills) != want {
			t.Errorf("feud and %s: %d forced matches and %d fills, want %d", clan, len(forced), len(fills), want)
		}
	}
}

func TestASlowScriptIsAskedAboutFewerLineups(t *testing.T) {
	rules := openRules()
	rules.Shapes = []matcher.Shape{{Size: 8, Count: 2, MinSize: matcher.Steps{{Limit: 4}}}}
	var tickets []matcher.Ticket
	for i := range 13 {
		tickets = append(tickets, party("t"+strconv.Itoa(i)+"-", player(0, float64(i))))
	}
	callsForAMatch := func(work string) float64 {
		s := load(t, "calls = 0 function allow() calls = calls + 1 "+work+" return true end function elo() return calls / 2^20 end", rules)
		firstMatch(t, newMatcher(t, rules, s, tickets...))
		share, _ := s.WinChance(duo(), duo())
		return share * (1 << 20)
	}
	if slow, quick := callsForAMatch("for _ = 1, 5000 do end"), callsForAMatch(""); slow >= quick {
		t.Errorf("a slow script was called %v times, and a quick one %v", slow, quick)
	}
}

func TestATickIsBoundedWhenEveryCallLoops(t *testing.T) {
	rules := openRules(5, 5)
	s := load(t, "function match() while true do end end", rules)
	tickets := make([]matcher.Ticket, 2000)
	for i := range tickets {
		tickets[i] = party("t"+strconv.Itoa(i)+"-", player(0, float64(i)))
	}
	m := newMatcher(t, rules, s, tickets...)
	matches := m.Tick(time.Second).Matches
	if calls, _ := s.Failures(); len(matches) > 0 || calls == 0 || calls > 50_000 {
		t.Errorf("%d matches and %d calls in one tick", len(matches), calls)
	}
}

func TestShippedScriptLoosensWithTheWait(t *testing.T) {
	lanes := laneRules().Roles
	for name, c := range map[string]struct {
		player func(team, lane int) matcher.Player
		wait   time.Duration
	}{
		"a good match": {func(_, lane int) matcher.Player { return player(2, 1500, lanes[lane]) }, 0},
		"three tiers":  {func(_, lane int) matcher.Player { return player(min(lane, 3), 1500, lanes[lane]) }, 20 * time.Second},
		"all want top": {func(int, int) matcher.Player { return player(2, 1500, lanes...) }, 20 * time.Second},
		"a gap of 65":  {func(team, lane int) matcher.Player { return player(2, 1500+65*float64(team), lanes[lane]) }, 30 * time.Second},
	} {
		var tickets []matcher.Ticket
		for team := range 2 {
			seated := func(lane int) matcher.Player { return c.player(team, lane) }
			if team == 0 {
				tickets = append(tickets, party("five", seated(0), seated(1), seated(2), seated(3), seated(4)))
			} else {
				tickets = append(tickets, party("two", seated(0), seated(1)), party("three", seated(2), seated(3), seated(4)))
			}
		}
		s, err := Load(shippedScript, laneRules())
		if err != nil {
			t.Fatal(err)
		}
		// The matcher does not know when a script will change its mind, and asks again only now and then.
		if _, wait := firstMatch(t, newMatcher(t, laneRules(), s, tickets...)); wait < c.wait || wait > c.wait+5*time.Second {
			t.Errorf("%s: matched after %v, want %v", name, wait, c.wait)
		}
		if count, first := s.Failures(); count > 0 {
			t.Errorf("%s: %v", name, first)
		}
	}
}
