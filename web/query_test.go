package web_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/web"
)

// busySite has a, b and c in one match, then d, e and f in another, and w waiting.
func busySite(t *testing.T) *site {
	t.Helper()
	t.Parallel()
	s := newSite(t, web.Options{})
	s.matchTrio("100", "a", "b", "c")
	s.matchTrio("200", "d", "e", "f")
	s.expect(0, "/join?id=w&score=42.5")
	return s
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func sorted(ids []string) string { return strings.Join(slices.Sorted(slices.Values(ids)), " ") }

func TestJoin(t *testing.T) {
	s := busySite(t)
	wait := data[map[string]int64](s, "/join?id=n&score=300&queue=paused")["wait_time"] // a fraction would not decode
	if wait < 1 || wait > 180 {
		t.Errorf("a lone player is told %d s, want 1 to max_wait", wait)
	}
	s.expect(1, "/join?id=w&score=1", "/join?id=a&score=100", "/join?id=w&score=1&queue=lanes", "/join?id=x&score=1&queue=shut")
	s.expect(0, "/remove?id=a", "/join?id=a&score=100")

	equal(t, "a POST's code", decode[envelope[any]](s, s.send(http.MethodPost, "/join?id=p&score=1&queue=lanes", "", nil), http.StatusOK).Code, 0)
	equal(t, "the named queue", data[[]string](s, "/player_ids?queue=lanes"), []string{"p"})
}

func TestStatus(t *testing.T) {
	s := busySite(t)
	equal(t, "ids", sorted(data[map[string][]string](s, "/status?id=e")["ids"]), "d e f")
	s.expect(2, "/status?id=w", "/status?id=nobody")
	s.expect(0, "/leave?id=w", "/remove?id=d")
	s.expect(2, "/status?id=w", "/status?id=d")
	equal(t, "ids after a remove", sorted(data[map[string][]string](s, "/status?id=e")["ids"]), "d e f")
}

func TestLeave(t *testing.T) {
	s := busySite(t)
	equal(t, "body", s.get("/leave?id=w").body, `{"code":0,"msg":"OK"}`)
	s.expect(3, "/leave?id=w", "/leave?id=nobody", "/leave?id=a")
	equal(t, "waiting", s.get("/player_in_queue_ids").body, `{"code":0,"msg":"OK","data":[]}`)
	s.expect(0, "/status?id=a", "/join?id=w&score=1")
}

func TestRemove(t *testing.T) {
	s := busySite(t)
	for _, id := range []string{"w", "a", "a", "nobody", "d", "e", "f"} {
		equal(t, "removing "+id, s.get("/remove?id="+id).body, `{"code":0,"msg":"OK"}`)
	}
	equal(t, "players", sorted(data[[]string](s, "/player_ids")), "b c")
	equal(t, "matches", len(data[[][]string](s, "/group_player_ids")), 1)
}

func TestStats(t *testing.T) {
	s := busySite(t)
	before := data[map[string]float64](s, "/stats")
	s.expect(0, "/join?id=g&score=300", "/join?id=h&score=303", "/join?id=i&score=306", "/remove?id=a", "/status?id=b")
	s.expect(1, "/join?id=w&score=1")
	s.expect(2, "/status?id=w")
	s.expect(3, "/leave?id=nobody")
	s.get("/join?id=x")
	var stats map[string]float64
	eventually(t, "the third match", func() bool {
		stats = data[map[string]float64](s, "/stats")
		return stats["group_count"] == 3
	})

	want := []string{"average_wait_time", "group_count", "group_standard_deviation", "server_running_time"}
	for name, count := range map[string]float64{"player_count": 9, "player_in_queue_count": 1, "player_not_removed_count": 8} {
		equal(t, name, stats[name], count)
		want = append(want, name)
	}
	for name, calls := range map[string]float64{
		"join_request": 5, "status_request": 2, "leave_request": 1, "remove_request": 1, "bad_request": 1, "error": 3, "join_ok": 3, "get_status_ok": 1,
	} {
		equal(t, name, stats[name+"_count"]-before[name+"_count"], calls)
		want = append(want, name+"_count", name+"_qps")
	}
	equal(t, "fields", sorted(slices.Collect(maps.Keys(stats))), sorted(want))
	equal(t, "the mean of 0, 0 and √6", fmt.Sprintf("%.3f", stats["group_standard_deviation"]), "0.816")
	if wait := stats["average_wait_time"]; wait <= 0 || wait > stats["server_running_time"] {
		t.Errorf("average_wait_time is %v after %v s", wait, stats["server_running_time"])
	}
}

func TestIDListings(t *testing.T) {
	s := busySite(t)
	equal(t, "/player_ids", sorted(data[[]string](s, "/player_ids")), "a b c d e f w")
	equal(t, "/player_in_queue_ids", data[[]string](s, "/player_in_queue_ids"), []string{"w"})
	groups := data[[][]string](s, "/group_player_ids")
	equal(t, "/group_player_ids", []string{sorted(groups[0]), sorted(groups[1])}, []string{"a b c", "d e f"})
	equal(t, "truncated", s.get("/player_ids").header.Get("Muster-Truncated"), "")
}

func TestGroupWaitTime(t *testing.T) {
	t.Parallel()
	s := newSite(t, web.Options{})
	s.expect(0, "/join?id=a&score=10&queue=paused", "/join?id=b&score=200&queue=paused")
	eventually(t, "each band's ETA in seconds", func() bool { // an ETA may drift between the two calls
		var want []float64
		for _, band := range must(s.Client.Inspect(t.Context(), "paused", codec.Inspect{})).Bands {
			want = append(want, float64(band.ETAMS)/1000)
		}
		got := data[[]float64](s, "/group_wait_time?queue=paused")
		return len(got) > 1 && slices.EqualFunc(got, want, func(a, b float64) bool { return a > b-1 && a < b+1 })
	})
}

type detail struct {
	ID         string
	JoinTime   int `json:"join_time"`
	Score      int
	GroupIndex *int `json:"group_index"`
}

func TestPlayerDetails(t *testing.T) {
	started := time.Now()
	s := busySite(t)
	const minute = 60
	s.Advance(minute * time.Second)
	flat, nested := data[[]detail](s, "/player_distribute"), data[[][]detail](s, "/group_player_details")
	slices.SortFunc(flat, func(a, b detail) int { return strings.Compare(a.ID, b.ID) })

	var got []string
	earliest := -int(time.Since(started).Seconds()) - 1 - minute
	for _, player := range flat {
		got = append(got, fmt.Sprint(player.ID, player.Score, *player.GroupIndex))
		if player.JoinTime < earliest || player.JoinTime > -minute {
			t.Errorf("%s joined at %v, want %v to %v", player.ID, player.JoinTime, earliest, -minute)
		}
		earliest = player.JoinTime
	}
	equal(t, "/player_distribute", got, []string{"a100 0", "b100 0", "c100 0", "d200 1", "e200 1", "f200 1", "w43 -1"})

	got = nil
	for group, players := range nested {
		for _, player := range players {
			got = append(got, fmt.Sprint(player.ID, player.Score, group))
			equal(t, "joined a minute ago", player.JoinTime <= -minute && player.JoinTime > -2*minute, true)
		}
	}
	slices.Sort(got)
	equal(t, "/group_player_details", got, []string{"a100 0", "b100 0", "c100 0", "d200 1", "e200 1", "f200 1"})
}

// The types are those that go-game-matching's agent package gives each reply.
func TestEveryReplyDecodesIntoTheOriginalsTypes(t *testing.T) {
	s := busySite(t)
	s.Advance(1234 * time.Millisecond)
	type player struct {
		ID       string
		JoinTime int `json:"join_time"`
		Score    int
	}
	var stats map[string]json.RawMessage
	for path, into := range map[string]any{
		"/join?id=n&score=7.5&queue=paused": new(struct {
			WaitTime int `json:"wait_time"`
		}),
		"/status?id=a":          new(struct{ IDs []string }),
		"/stats":                &stats,
		"/player_ids":           new([]string),
		"/player_in_queue_ids":  new([]string),
		"/group_player_ids":     new([][]string),
		"/group_wait_time":      new([]float64),
		"/group_player_details": new([][]player),
		"/player_distribute": new([]struct {
			player
			GroupIndex int `json:"group_index"`
		}),
	} {
		decoder := json.NewDecoder(strings.NewReader(s.get(path).body))
		decoder.DisallowUnknownFields()
		reply := envelope[any]{Data: into}
		if err := decoder.Decode(&reply); err != nil || reply.Msg != "OK" || reflect.ValueOf(into).Elem().IsZero() {
			t.Errorf("%s: got %+v, %v", path, reply, err)
		}
	}
	for name, figure := range stats {
		if err := json.Unmarshal(figure, new(int)); err != nil && strings.HasSuffix(name, "_count") {
			t.Errorf("%s: %v", name, err)
		}
	}
}

// crowd leaves players waiting in the paused queue.
func (s *site) crowd(players int) {
	const batchSize = 500
	for first := 0; first < players; first += batchSize {
		var batch codec.Batch
		for i := first; i < min(first+batchSize, players); i++ {
			batch.Requests = append(batch.Requests, codec.BatchItem{Join: &codec.Join{Players: []codec.Player{{ID: fmt.Sprint("p", i), Rating: new(float64(i % 301))}}}})
		}
		must(s.Client.Batch(s.t.Context(), "paused", batch))
	}
}

func TestALongListingIsCutAndSaysSo(t *testing.T) {
	t.Parallel()
	s := newSite(t, web.Options{})
	s.crowd(codec.MaxListed + 1)
	reply := s.get("/player_in_queue_ids?queue=paused")
	if listed := len(decode[envelope[[]string]](s, reply, http.StatusOK).Data); listed == 0 || listed > codec.MaxListed {
		t.Errorf("%d are listed", listed)
	}
	equal(t, "Muster-Truncated", reply.header.Get("Muster-Truncated"), "true")
}

func TestMalformedParameters(t *testing.T) {
	t.Parallel()
	s := newSite(t, web.Options{})
	for path, cause := range map[string]string{
		"/join?score=1": "id", "/join?id=a": "score", "/join?id=a&score=high": "score", "/join?id=a&score=NaN": "finite",
		"/join?id=a&score=1e999": "score", "/join?id=%ff&score=1": "UTF-8", "/join?id=%zz&score=1": "query",
		"/join?score=1&id=" + strings.Repeat("x", 129): "128", "/join?id=a&score=1&queue=a.%3E": "queue",
		"/status": "id", "/leave?id=": "id", "/remove": "id", "/stats?queue=*": "queue",
	} {
		if reply := decode[envelope[any]](s, s.get(path), http.StatusBadRequest); !strings.Contains(reply.Msg, cause) {
			t.Errorf("%s: %q does not name %s", path, reply.Msg, cause)
		}
	}
	for _, path := range []string{"/join", "/status", "/leave", "/stats", "/player_ids"} {
		if reply := decode[envelope[any]](s, s.get(path+"?id=a&score=1&queue=absent"), http.StatusNotFound); !strings.Contains(reply.Msg, "absent") {
			t.Errorf("%s in an unknown queue: %q", path, reply.Msg)
		}
	}
	equal(t, "HEAD", s.send(http.MethodHead, "/join?id=a&score=1", "", nil).status, http.StatusMethodNotAllowed)
	equal(t, "players", data[[]string](s, "/player_ids"), []string{})
}

func TestAnIDIsAnyText(t *testing.T) {
	t.Parallel()
	s := newSite(t, web.Options{})
	const id = "玩家 <b>.*>&\"\r\n"
	s.expect(0, "/join?score=1&id="+url.QueryEscape(id))
	equal(t, "players", data[[]string](s, "/player_ids"), []string{id})
	s.expect(0, "/leave?id="+url.QueryEscape(id))
}

func TestAStandbyServesAndOutlivesTheLeader(t *testing.T) {
	t.Parallel()
	leader := newSite(t, web.Options{})
	standby := serve(t, leader.Muster, leader.StartService(), web.Options{})
	equal(t, "role", decode[struct{ Role string }](standby, standby.get("/v1/info"), http.StatusOK).Role, "standby")
	equal(t, "/readyz", standby.get("/readyz").status, http.StatusOK)
	standby.matchTrio("1", "a", "b", "c")
	if err := leader.Service.Stop(); err != nil {
		t.Fatal(err)
	}
	standby.expect(0, "/status?id=a")
	equal(t, "a stopped service's /readyz", leader.get("/readyz").status, http.StatusServiceUnavailable)
}
