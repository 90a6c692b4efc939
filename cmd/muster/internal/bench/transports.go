package bench

import (
	"context"
	"fmt"

	"github.com/muster/muster/codec"
)

// A transport is one of the service's interfaces.
type transport struct {
	name string
	// loads send the bodies to the service and to its baseline.
	loads func(r *rig, queue string, bodies []codec.Body) (muster, bare load, err error)
}

const queryAPI = "Query"

var transports = []transport{{"NATS", natsLoads}, {"Client", clientLoads}, {"HTTP", httpLoads}, {queryAPI, queryLoads}}

func natsLoads(r *rig, queue string, bodies []codec.Body) (muster, bare load, err error) {
	requests, err := encodeAll(codec.MessagePack, bodies)
	return overNATS(r.nc, r.prefix.Request(queue, bodies[0].Op()), callers, once(requests)),
		overNATS(r.nc, echoSubject(r.prefix), callers, once(requests)), err
}

func clientLoads(r *rig, queue string, bodies []codec.Body) (muster, bare load, err error) {
	_, bare, err = natsLoads(r, queue, bodies)
	return overCalls(callers, uint64(len(bodies)), func(ctx context.Context, _ int, n uint64) error {
		_, err := r.client.Do(ctx, queue, bodies[n])
		return err
	}), bare, err
}

func httpLoads(r *rig, queue string, bodies []codec.Body) (muster, bare load, err error) {
	requests, err := encodeAll(codec.JSON, bodies)
	for i, body := range requests {
		requests[i] = r.httpRequest("POST", fmt.Sprintf("/v1/queues/%s/%s", queue, bodies[0].Op()), body)
	}
	return overHTTP(r.at.HTTP, callers, once(requests)), overHTTP(r.at.BareHTTP, callers, once(requests)), err
}

func queryLoads(r *rig, queue string, bodies []codec.Body) (muster, bare load, err error) {
	requests := make([][]byte, len(bodies))
	for i, body := range bodies {
		requests[i] = r.httpRequest("GET", fmt.Sprintf("/%s?queue=%s%s", body.Op(), queue, queryParams(body)), nil)
	}
	return overHTTP(r.at.HTTP, callers, once(requests)), overHTTP(r.at.BareHTTP, callers, once(requests)), nil
}

func queryParams(body codec.Body) string {
	switch body := body.(type) {
	case *codec.Join:
		return fmt.Sprintf("&id=%s&score=%.0f", body.Players[0].ID, *body.Players[0].Rating)
	case *codec.Leave:
		return "&id=" + body.Player
	case *codec.Status:
		return "&id=" + body.Player
	case *codec.Remove:
		return "&id=" + body.Player
	}
	return ""
}
