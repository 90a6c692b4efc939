package codec_test

import (
	"fmt"

	"github.com/muster/muster/codec"
)

func ExampleDecodeRequest() {
	route := codec.DefaultPrefix.Route("mm.queue.duel.join")
	request, _ := codec.DecodeRequest(route, []byte(`{"players": [{"id": "ana", "rating": 1512}]}`))
	fmt.Println(request.Queue, request.Body.(*codec.Join).Players[0].ID)

	_, refusal := codec.DecodeRequest(route, []byte(`{"players": [{"id": "ana", "rating": "high"}]}`))
	fmt.Println(refusal)
	// Output:
	// duel ana
	// invalid: players[0].rating: must be a number
}
