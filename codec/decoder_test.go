package codec_test

import (
	"reflect"
	"testing"

	"github.com/muster/muster/codec"
)

func TestAReusedDecoderLeavesNothingOfEarlierRequests(t *testing.T) {
	full := &codec.Join{Ticket: "a", Notify: true, Again: true, Replaces: "z", Avoid: []string{"foe"}, Players: []codec.Player{
		{ID: "a", Rating: new(1.0), Tier: new(codec.Whole(2)), Roles: []string{"mid"}, Data: "data"},
	}}
	bare := &codec.Join{Players: []codec.Player{{ID: "b"}}}
	bodies := []codec.Body{
		full, bare, &codec.Batch{Requests: []codec.BatchItem{{Join: bare}, {Leave: &codec.Leave{Ticket: "a"}}, {Join: full}}},
		&codec.Batch{Requests: []codec.BatchItem{{Leave: &codec.Leave{Player: "a"}}, {Join: full}}},
	}
	var decoder codec.Decoder
	for round := range 3 * len(bodies) {
		var got, want []codec.Body
		for i := range bodies {
			body := bodies[(round+i)%len(bodies)]
			data, err := codec.MessagePack.Append(nil, body)
			request, refusal := decoder.Request(codec.Route{Queue: "q", Op: body.Op()}, data)
			if err != nil || refusal != nil {
				t.Fatal(err, refusal)
			}
			got, want = append(got, request.Body), append(want, body)
		}
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("round %d: got %+v, want %+v", round, got, want)
		}
		decoder.Reuse()
	}
}
