package matcher_test

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/muster/muster/attribute"
	"github.com/muster/muster/matcher"
)

var rewrite = flag.Bool("rewrite", false, "write what the matcher does into the transcripts of testdata")

// A transcript is a text file of commands, each followed by what came of it on lines that start with ">".
//
//	queue {teams: [1, 1], rating_gap: 50}      starts a queue with this config, at time 0
//	reload {...}                               changes its config
//	join ana [1500, 1510] {roles: [mid]}       joins a ticket with these ratings; see [extras]
//	game g1 [[1500], []] {region: eu}          offers the open seats of a game with these teams
//	leave ana
//	wait 10s                                   ticks
//	why ana                                    asks what it waits on
//	eta ana
func TestTranscripts(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no transcripts: %v", err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			want, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			got := playTranscript(t, string(want))
			if *rewrite {
				err = os.WriteFile(path, []byte(got), 0o600)
			} else if got != string(want) {
				err = fmt.Errorf("run with -rewrite and read the diff; got\n%s", got)
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
}

// extras are the optional parts of a join or a game. What belongs to a player goes to each of them.
type extras struct {
	Roles      []string
	Tier       int
	Pings      map[string]float64
	Attributes attributes
	Avoid      []string
	Region     string
	// Own holds each player's own attributes.
	Own     []attributes
	Require []struct {
		Attribute, Of string
		In            values
		NotIn         values `yaml:"not_in"`
		Min, Max      *float64
		Until         time.Duration
	}
	NoFill    bool          `yaml:"no_fill"`
	HeadStart time.Duration `yaml:"head_start"`
}

// values are written as one text or number, or a list of them.
type values []string

func (v *values) UnmarshalYAML(node *yaml.Node) error {
	items := node.Content
	if node.Kind == yaml.ScalarNode {
		items = []*yaml.Node{node}
	}
	for _, item := range items {
		if x, err := strconv.ParseFloat(item.Value, 64); err == nil {
			*v = append(*v, attribute.Number(x))
		} else {
			*v = append(*v, item.Value)
		}
	}
	return nil
}

type attributes map[string]values

func (a attributes) plain() map[string][]string {
	plain := map[string][]string{}
	for name, values := range a {
		plain[name] = values
	}
	return plain
}

type transcript struct {
	*queue
	t   *testing.T
	out strings.Builder
}

func playTranscript(t *testing.T, text string) string {
	t.Helper()
	tr := &transcript{t: t}
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, ">") {
			continue
		}
		tr.out.WriteString(line)
		if command, rest, ok := strings.Cut(strings.TrimSpace(line), " "); ok && command != "#" {
			tr.do(command, rest)
		}
	}
	return tr.out.String()
}

func (tr *transcript) say(format string, args ...any) {
	fmt.Fprintf(&tr.out, "> "+format+"\n", args...)
}

func (tr *transcript) must(err error) {
	if err != nil {
		tr.t.Fatalf("%v, after\n%s", err, &tr.out)
	}
}

func (tr *transcript) do(command, rest string) {
	switch command {
	case "queue":
		tr.queue = newQueue(tr.t, configured(tr.t, rest))
	case "reload":
		dropped, err := tr.SetRules(configured(tr.t, rest), tr.now)
		tr.must(err)
		tr.say("dropped %v", dropped)
	case "join":
		tr.joinTicket(rest)
	case "game":
		tr.offerGame(rest)
	case "leave":
		tr.Leave(rest)
	case "wait":
		span, err := time.ParseDuration(rest)
		tr.must(err)
		tr.wait(span)
	case "why":
		obstacle, _ := tr.WaitingOn(rest, tr.now)
		tr.say("%s: %s", obstacle.Code, obstacle.Message)
	case "eta":
		eta, _ := tr.ETA(rest, tr.now)
		tr.say("%v", eta)
	default:
		tr.t.Fatalf("unknown command %q", command)
	}
}

// readArguments reads "name ratings {extras}".
func readArguments[Ratings any](tr *transcript, text string) (name string, ratings Ratings, more extras) {
	name, text, _ = strings.Cut(text, " ")
	list, rest, hasExtras := strings.Cut(text, " {")
	tr.must(yaml.Unmarshal([]byte(list), &ratings))
	if hasExtras {
		decoder := yaml.NewDecoder(strings.NewReader("{" + rest))
		decoder.KnownFields(true)
		tr.must(decoder.Decode(&more))
	}
	return name, ratings, more
}

func (tr *transcript) joinTicket(text string) {
	id, ratings, more := readArguments[[]float64](tr, text)
	t := ticket(id, ratings...)
	t.Attributes, t.Avoid, t.NoFill, t.HeadStart = more.Attributes.plain(), more.Avoid, more.NoFill, more.HeadStart
	for i, own := range more.Own {
		t.Players[i].Attributes = own.plain()
	}
	scopes := map[string]matcher.Scope{"teammates": matcher.OfTeammates, "opponents": matcher.OfOpponents}
	for _, term := range more.Require {
		condition := matcher.Condition{Attribute: term.Attribute, In: term.In, NotIn: term.NotIn, Min: term.Min, Max: term.Max}
		t.Require = append(t.Require, matcher.Requirement{Condition: condition, Of: scopes[term.Of], Until: term.Until})
	}
	for i := range t.Players {
		p := &t.Players[i]
		p.Roles, p.Tier, p.LatencyMS = more.Roles, more.Tier, more.Pings
	}
	if _, err := tr.Join(t, tr.now); err != nil {
		tr.say("refused: %v", err)
	}
}

func (tr *transcript) offerGame(text string) {
	id, teams, more := readArguments[[][]float64](tr, text)
	g := matcher.Game{ID: id, Region: more.Region, Attributes: more.Attributes.plain(), Avoid: more.Avoid, Teams: make([][]matcher.Member, len(teams))}
	for team, ratings := range teams {
		for i, rating := range ratings {
			member := matcher.Member{Player: matcher.Player{ID: fmt.Sprint(id, "-", team, "-", i), Rating: rating}}
			if len(more.Roles) > 0 {
				member.Role = more.Roles[i]
			}
			g.Teams[team] = append(g.Teams[team], member)
		}
	}
	seats, err := tr.SetGame(g, tr.now)
	tr.must(err)
	tr.say("open seats: %d", seats)
}

func (tr *transcript) wait(span time.Duration) {
	for end := tr.now + span; tr.now < end; {
		out := tr.tick()
		for _, match := range out.Matches {
			tr.say("%v %s", tr.now, describeMatch(match))
		}
		if len(out.Expired) > 0 {
			tr.say("%v expired %v", tr.now, out.Expired)
		}
	}
}

// describeMatch shows each open seat of a new match as "_".
func describeMatch(match matcher.Match) string {
	var teams []string
	for _, team := range match.Teams {
		var seats []string
		for _, seat := range team.Seats {
			seats = append(seats, strings.TrimSuffix(seat.Ticket+":"+seat.Role, ":"))
		}
		slices.Sort(seats)
		if team.OpenSeats > 0 && match.Game == "" {
			seats = append(seats, slices.Repeat([]string{"_"}, team.OpenSeats)...)
		}
		teams = append(teams, fmt.Sprint(team.Name, seats)+describeAttributes(team.Attributes))
	}
	text := strings.Join(teams, " v ")
	if len(match.Attributes) > 0 {
		text += " with" + describeAttributes(match.Attributes)
	}
	if match.Region != "" {
		text += " in " + match.Region
	}
	switch {
	case match.Game != "":
		return "filled " + match.Game + " with " + text
	case match.Forced:
		return "forced " + text
	}
	return text
}

func describeAttributes(attributes map[string][]string) (text string) {
	for _, name := range slices.Sorted(maps.Keys(attributes)) {
		var values []string
		for _, value := range attributes[name] {
			values = append(values, attribute.Format(value))
		}
		text += " " + name + "=" + strings.Join(values, ",")
	}
	return text
}
