package playertoken

import (
	"reflect"
	"strings"
	"testing"

	"github.com/muster/muster/codec"
)

func join(t *testing.T, text string) *codec.Join {
	t.Helper()
	body := new(codec.Join)
	if err := codec.DecodeBody([]byte(text), body); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return body
}

func complete(t *testing.T, vouched, asked string) (*codec.Join, *codec.Error) {
	t.Helper()
	claims := Claims{Player: "ana", Queues: []string{"duel", "ranked"}, Ticket: *join(t, vouched)}
	return claims.Complete("duel", join(t, asked), func(queue string) string { return map[string]string{"duel": "skill", "ranked": "elo"}[queue] })
}

const rated = `{"players": [{"id": "ana", "rating": 1512, "attributes": {"skill": 7}}], "attributes": {"build": "1.5"}}`

func TestAJoinAddsToItsToken(t *testing.T) {
	for _, c := range []struct{ vouched, asked, want string }{
		{`{}`, `{"token": "x"}`, `{"players": [{"id": "ana"}]}`},
		{rated, ``, rated},
		{rated, rated, rated},
		{rated, `{"attributes": {"skill": 7}}`, rated},
		{
			`{"require": [{"attribute": "tier", "min": 2}]}`,
			`{"require": [{"attribute": "rating", "min": 1400, "max": 1600}, {"attribute": "tier", "min": 2}, {"attribute": "tier", "min": 0}]}`,
			`{"players": [{"id": "ana"}],
			  "require": [{"attribute": "tier", "min": 2}, {"attribute": "rating", "min": 1400, "max": 1600}, {"attribute": "tier", "min": 0}]}`,
		},
		{`{"also": ["secret"]}`, `{"also": ["ranked", "secret"]}`, `{"players": [{"id": "ana"}], "also": ["secret", "ranked"]}`},
		{
			`{"players": [{"id": "bob", "tier": 2}, {"id": "ana", "rating": 1}], "avoid": ["eve"], "head_start_ms": 5}`,
			`{"players": [{"roles": ["mid"]}, {"id": "bob", "latency_ms": {"eu": 9}}], "avoid": ["cy"], "attributes": {"elo": 1}}`,
			`{"players": [{"id": "bob", "tier": 2, "latency_ms": {"eu": 9}}, {"id": "ana", "rating": 1, "roles": ["mid"]}],
			  "avoid": ["eve", "cy"], "head_start_ms": 5, "attributes": {"elo": 1}}`,
		},
	} {
		got, err := complete(t, c.vouched, c.asked)
		if err != nil || string(must(codec.JSON.Append(nil, got))) != string(must(codec.JSON.Append(nil, join(t, c.want)))) {
			t.Errorf("%s and %s: got %+v, %v", c.vouched, c.asked, got, err)
		}
	}
}

func TestAJoinMayNeitherContradictNorSmuggle(t *testing.T) {
	for _, c := range []struct{ vouched, asked, field string }{
		{rated, `{"players": [{"id": "ana", "rating": 900}]}`, "players[0].rating"},
		{`{}`, `{"players": [{"id": "ana", "rating": 0}]}`, "players[0].rating"},
		{rated, `{"players": [{"id": "ana"}, {"id": "ana", "tier": 0}]}`, "players[1].tier"},
		{rated, `{"players": [{"id": "ana"}, {"id": "bob"}]}`, "players[1].id"},
		{`{}`, `{"players": [{"id": "bob"}]}`, "players[0].id"},
		{rated, `{"head_start_ms": 1}`, "head_start_ms"},
		{`{"head_start_ms": 1}`, `{"head_start_ms": 2}`, "head_start_ms"},
		{rated, `{"also": ["secret"]}`, `queue "secret"`},
		{rated, `{"players": [{"attributes": {"skill": 1}}]}`, `"skill"`},
		{rated, `{"attributes": {"skill": 1}}`, `"skill"`},
		{`{}`, `{"attributes": {"skill": 1}}`, `"skill"`},
		{`{"attributes": {"skill": 7}}`, `{"players": [{"attributes": {"skill": 1}}]}`, `"skill"`},
		{rated, `{"also": ["ranked"], "attributes": {"elo": 1}}`, `"elo"`},
		{`{"also": ["ranked"]}`, `{"players": [{"attributes": {"elo": 1}}]}`, `"elo"`},
		{rated, `{"attributes": {"rating": 1}}`, `"rating"`},
		{rated, `{"players": [{"attributes": {"tier": 1}}]}`, `"tier"`},
		{rated, `{"players": [{"attributes": {"id": "bob"}}]}`, `"id"`},
		{rated, `{"players": [{"attributes": {"build": ["1.5", "1.6"]}}]}`, `"build"`},
		{`{"ticket": "t-1"}`, `{"ticket": "t-2"}`, "ticket"},
		{`{"fill": true}`, `{"fill": false}`, "fill"},
		{`{"players": [{"id": "ana", "latency_ms": {"eu": 9}}]}`, `{"players": [{"latency_ms": {"eu": 9, "us": 1}}]}`, "latency_ms"},
		{`{"players": [{"id": "ana", "data": "a"}]}`, `{"players": [{"data": "b"}]}`, "data"},
	} {
		if _, err := complete(t, c.vouched, c.asked); err == nil || err.Code != codec.Forbidden || !strings.Contains(err.Message, c.field) {
			t.Errorf("%s and %s: got %v, want a refusal of %s", c.vouched, c.asked, err, c.field)
		}
	}
}

// A field that is added to a join must be given its place in Complete, or it would be dropped.
func TestCompleteKnowsEveryField(t *testing.T) {
	const whole = `{"ticket": "t", "attributes": {"a": 1}, "avoid": ["b"], "notify": true, "replaces": "s", "again": true, "token": "x",
		"require": [{"attribute": "rating", "min": 1}], "fill": false, "head_start_ms": 1, "also": ["ranked"],
		"players": [{"id": "ana", "rating": 1, "tier": 1, "roles": ["c"], "latency_ms": {"eu": 1}, "attributes": {"d": 1}, "data": "e"}]}`
	got, err := complete(t, whole, whole)
	if err != nil {
		t.Fatal(err)
	}
	for _, value := range []reflect.Value{reflect.ValueOf(*got), reflect.ValueOf(got.Players[0])} {
		for field, content := range value.Fields() {
			if content.IsZero() != (field.Name == "Token") {
				t.Errorf("%s is %v", field.Name, content)
			}
		}
	}
}
