package simulate

import (
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/service/config"
	"github.com/muster/muster/web/charts"
)

func run(t *testing.T, cfg *config.Config, queue string, source Source) *Report {
	t.Helper()
	report, err := Run(t.Context(), Experiment{Config: cfg, Queue: queue, Source: source})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func readTrace(t *testing.T, text string) *Trace {
	t.Helper()
	trace, err := ReadTrace("trace.jsonl", strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return trace
}

func lasting(duration time.Duration, traffic Traffic) Traffic {
	traffic.Duration = duration
	return traffic
}

func TestFiguresOfAKnownTrace(t *testing.T) {
	const start = 1_800_000_000_000
	trace := readTrace(t, join(start, "duel", "a", 1000)+join(start+10, "duel", "a", 1000)+ // a retry
		join(start+1000, "duel", "b", 1040)+ // meets a
		join(start+2000, "duel", "c", 3000)+ // expires
		join(start+2000, "duel", "d", 2000)+line(start+2500, "duel", "leave", `"player":"d"`)+
		line(start+3000, "duel", "join", `"players":[{"id":"a","rating":1000}]`)+ // plays again, with no ticket id
		line(start+4000, "duel", "join", `"ticket":"a3","replaces":"unnamed-6","players":[{"id":"a","rating":1000}]`)+
		line(start+6000, "duel", "batch", `"requests":[{"join":{"players":[{"id":"e","rating":1000}]}}]`)+
		line(start+7000, "duel", "join", `"players":[{"id":"f"}]`)+ // refused by the queue
		line(start+7000, "duel", "join", `"players":[]`)+ // malformed
		join(start+29_000, "duel", "h", 1)+ // the trace ends first
		join(start+30_000, "pair", "g", 1))
	if got := trace.Queues(); !reflect.DeepEqual(got, []string{"duel", "pair"}) {
		t.Errorf("queues %q", got)
	}
	r := run(t, parse(t, testQueues), "duel", trace)
	want := Figures{
		Players: 8, Unfinished: 1.0 / 8, Matched: 4.0 / 8, Left: 1.0 / 8, Expired: 1.0 / 8, Refused: 1.0 / 8,
		WaitMean: 1, WaitP50: 0, WaitP95: 3, WaitP99: 3, Deviation: 10, TeamGap: 20, FirstChoice: 1, ETAError: r.Overall.ETAError,
	}
	if r.Overall != want || r.Matches != 2 || r.RefusedJoins.Count != 2 {
		t.Errorf("%d matches, refused %v\ngot  %+v\nwant %+v", r.Matches, r.RefusedJoins, r.Overall, want)
	}
}

func TestATicketCanEndThroughAnotherQueue(t *testing.T) {
	trace := readTrace(t, join(0, "duel", "a", 1000)+join(0, "duel", "b", 2000)+join(0, "duel", "c", 3000)+
		line(500, "pair", "leave", `"player":"a"`)+
		line(500, "pair", "join", `"replaces":"b","players":[{"id":"b"}]`)+
		join(1000, "duel", "d", 1000)+join(1000, "duel", "e", 2000)+join(1000, "duel", "f", 3000))
	if f := run(t, parse(t, testQueues), "duel", trace).Overall; f.Players != 6 || f.Left != 2.0/6 || f.Matched != 2.0/6 {
		t.Errorf("want a and b to leave, and only c and f to meet; got %+v", f)
	}
}

func TestAQueueThatIsNotOpenYetCanBeTried(t *testing.T) {
	trace := readTrace(t, join(0, "duel", "a", 1000)+join(0, "duel", "b", 1000))
	for _, state := range []string{"paused", "draining"} {
		cfg := parse(t, "queues: {duel: {teams: [1, 1], rating_gap: 10, state: "+state+"}}")
		if f := run(t, cfg, "duel", trace).Overall; f.Matched != 1 {
			t.Errorf("%s: figures %+v", state, f)
		}
	}
}

func TestETAErrorIsTheDistanceFromThePromise(t *testing.T) {
	var players tally
	players.add(&playerResult{outcome: matched, promised: 5, wait: 2}, []formedMatch{{}})
	players.add(&playerResult{outcome: matched, promised: 1, wait: 2}, []formedMatch{{}})
	players.add(&playerResult{outcome: left, promised: 100}, nil)
	if got := players.figures().ETAError; got != 2 {
		t.Errorf("ETA error %v, want 2", got)
	}
}

func TestDefaultTrafficMatchesEverybodyAndRepeats(t *testing.T) {
	traffic := lasting(2*time.Minute, DefaultTraffic())
	r := run(t, config.Builtin(), "royale", traffic)
	if f := r.Overall; f.Matched != 1 || r.ForcedMatches > 0 || f.WaitMean < 1 || f.WaitMean > 4 || f.ETAError <= 0 {
		t.Errorf("%d forced, %+v", r.ForcedMatches, f)
	}
	players, middle := 0, r.ByRating[len(r.ByRating)/2]
	for _, band := range r.ByRating {
		players += band.Players
	}
	if players != r.Overall.Players || r.ByRating[0].WaitMean < 2*middle.WaitMean {
		t.Errorf("bands %+v", r.ByRating)
	}
	if again := run(t, config.Builtin(), "royale", traffic); !reflect.DeepEqual(r, again) {
		t.Error("a second run differs")
	}
}

func TestAScarceRoleWaitsLessAndClientsAreTakenToBeAlive(t *testing.T) {
	traffic := lasting(5*time.Minute, DefaultTraffic())
	traffic.Rate, traffic.Roles, traffic.RoleChoices = 1, map[string]float64{"tank": 2, "healer": 3}, 1
	r := run(t, parse(t, testQueues), "pair", traffic)
	if healer, tank := r.ByRole[0], r.ByRole[1]; tank.Label != "tank" || tank.Matched != 1 || tank.WaitMean*5 > healer.WaitMean || healer.WaitP95 < 10 {
		t.Errorf("%+v", r.ByRole)
	}
}

func TestGeneratedTrafficSuitsEveryRule(t *testing.T) {
	cfg := parse(t, `queues: {all: {teams: [2, 2], roles: [a, b], rating_gap: 300, tier_gap: 3, latency_ms: 200, shared: [build, map]}}`)
	traffic := lasting(time.Minute, DefaultTraffic())
	traffic.Rate, traffic.Parties, traffic.Attributes = 10, []float64{3, 1}, map[string]int{"map": 2}
	if r := run(t, cfg, "all", traffic.Suiting(cfg.Queues["all"].Rules)); r.Overall.Matched < 0.95 || r.RefusedJoins.Count > 0 || len(r.ByPartySize) != 2 {
		t.Errorf("%+v, refused %v", r.Overall, r.RefusedJoins)
	}
}

func TestReportsWarnAndShowUsersTextAsText(t *testing.T) {
	script := filepath.Join(t.TempDir(), "rules.lua")
	if err := os.WriteFile(script, []byte(`function match() error("<img src=x>\27[2J") end`), 0o600); err != nil {
		t.Fatal(err)
	}
	traffic := lasting(5*time.Second, DefaultTraffic())
	traffic.Rate, traffic.Parties = 4, []float64{1, 1}
	good := run(t, parse(t, testQueues), "duel", traffic)
	bad := run(t, parse(t, "queues: {duel: {teams: [1, 1], rating_gap: 100, script: '"+script+"'}}"), "duel", traffic)
	good.Name, bad.Name = "good.yaml", "</script><img src=y>"

	var text, page strings.Builder
	if err := WriteText(&text, good, bad); err != nil {
		t.Fatal(err)
	}
	if err := WriteHTML(&page, good, bad); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"good.yaml: Joins refused", ": Script errors", "still wait when the traffic ends", `\x1b[2J`, "Party size"} {
		if !strings.Contains(text.String(), want) || !strings.Contains(page.String(), want) {
			t.Errorf("%q is missing from the page or from\n%s", want, &text)
		}
	}
	for _, unwanted := range []string{"<img", "\x1b", "<script src", `href="http`, "ZgotmplZ"} {
		if strings.Contains(page.String(), unwanted) {
			t.Errorf("the page has %q", unwanted)
		}
	}
}

func TestAQueueMustBeInTheConfigAndTheTrace(t *testing.T) {
	cfg, trace := parse(t, testQueues), readTrace(t, join(0, "duel", "a", 1))
	_, err := Run(t.Context(), Experiment{Config: cfg, Queue: "chess", Source: trace})
	wantError(t, err, `no queue "chess", only ["duel" "pair"]`)
	_, err = Run(t.Context(), Experiment{Config: cfg, Queue: "pair", Source: trace})
	wantError(t, err, `no joins for the queue "pair", only for ["duel"]`)
	_, err = ReadTrace("empty.jsonl", strings.NewReader(line(0, "duel", "stats", "")))
	wantError(t, err, "empty.jsonl: the trace has no joins")
}

func TestFormats(t *testing.T) {
	for got, want := range map[string]string{
		formatNumber(0.012345): "0.0123", formatNumber(9.996): "10.0", formatNumber(123456.7): "123457", formatNumber(0): "0",
		formatShare(0.00001): "<0.1%", formatShare(0.99999): ">99.9%", formatShare(0.257): "25.7%", formatCount(1234567): "1,234,567",
		formatDuration(time.Hour): "1h", formatDuration(70 * time.Minute): "1h10m", formatDuration(90 * time.Second): "1m30s",
		roundBins(-0.31, 0.52, 10).label(2): "-0.2 to -0.1",
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestALossComesBeforeAnyOtherFigure(t *testing.T) {
	traffic := thinTraffic(2 * time.Minute)
	var reports []*Report
	for _, rules := range []string{"rating_gap: 300", "rating_gap: 2", "rating_gap: 0.1, on_timeout: start, min_players: 2"} {
		r := run(t, parse(t, "queues: {q: {teams: [4], tick: 1s, max_wait: 20s, "+rules+"}}"), "q", traffic)
		r.Name, reports = []string{"fair", "strict", "forcing"}[len(reports)], append(reports, r)
	}
	var text strings.Builder
	if err := WriteText(&text, reports...); err != nil {
		t.Fatal(err)
	}
	const opening = `^Queue q: .*\n\nWarning: strict: [\d.]+% of the players expire.*\n(.*\n)?Warning: forcing: [\d.]+% of the players .* forced.*\n\nOverall .*\nExpired .*\nForced `
	if !regexp.MustCompile(opening).MatchString(text.String()) {
		t.Errorf("the report opens with\n%.900s", &text)
	}
}

func TestWaitsAreToldApartByTimeOfDay(t *testing.T) {
	traffic := thinTraffic(24 * time.Minute)
	traffic.Rate, traffic.Daily = 2, []float64{1, 1, 8, 8}
	r := run(t, parse(t, "queues: {q: {teams: [4], tick: 1s, rating_gap: .inf}}"), "q", traffic)
	if night, peak := r.ByHour[3], r.ByHour[15]; len(r.ByHour) != 24 || night.Label != "03:00" || night.WaitMean < 2*peak.WaitMean {
		t.Errorf("%d hours; %+v at night, %+v at the peak", len(r.ByHour), night, peak)
	}
	const evening = 1_800_000_000_000 + 11*3_600_000 // 19:00 UTC
	recorded := run(t, parse(t, testQueues), "duel", readTrace(t, join(evening-1, "duel", "a", 1)+join(evening, "duel", "b", 1)))
	if hours := recorded.ByHour; len(hours) != 2 || hours[0].Label != "18:00" || hours[1].Label != "19:00" {
		t.Errorf("hours %+v", hours)
	}
}

func TestTheScatterTellsOfWholeMatchesAndOfExpiries(t *testing.T) {
	traffic := lasting(2*time.Minute, DefaultTraffic())
	traffic.Rate = 10
	chart := scatter(run(t, parse(t, "queues: {q: {teams: [5, 5], tick: 1s, rating_gap: 10, max_wait: 20s}}"), "q", traffic))
	dots := map[int]int{}
	for _, match := range chart.Players.Match {
		dots[match]++
	}
	for i, match := range chart.Matches {
		if match.Players != 10 || dots[i] != 10 || match.Highest-match.Lowest > 10 {
			t.Errorf("%+v has %d dots", match, dots[i])
		}
	}
	if len(chart.Matches) == 0 || dots[charts.Expired] == 0 || dots[charts.Waiting] > 0 {
		t.Errorf("%d matches, %d expired, %d waiting", len(chart.Matches), dots[charts.Expired], dots[charts.Waiting])
	}
}

func TestPlayersWithoutRatingsHaveNoDeviation(t *testing.T) {
	trace := readTrace(t, line(0, "pair", "join", `"players":[{"id":"a"},{"id":"b"}]`))
	var text strings.Builder
	if err := WriteText(&text, run(t, parse(t, testQueues), "pair", trace)); err != nil || strings.Contains(text.String(), "Deviation") {
		t.Errorf("error %v, report\n%s", err, &text)
	}
}

func TestATracePlaysTheQueuesThatShareItsTickets(t *testing.T) {
	cfg := parse(t, "queues: {a: &duel {teams: [1, 1], rating_gap: 10}, b: *duel, c: *duel}")
	trace := readTrace(t, line(0, "b", "join", `"also":["a"],"players":[{"id":"both","rating":1}]`)+join(1000, "b", "only-b", 1)+
		join(2000, "a", "only-a", 1)+join(2000, "c", "only-c", 1))
	r := run(t, cfg, "a", trace)
	if f := r.Overall; f.Players != 2 || f.MatchedElsewhere != 0.5 || f.Unfinished != 0.5 || !strings.Contains(r.Traffic, "with those of b, without those of other queues such as c") {
		t.Errorf("%s: %+v", r.Traffic, f)
	}
}
