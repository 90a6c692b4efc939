package codec

import (
	"errors"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// TraceLine is one line of a trace: a request's JSON body plus when and where it was sent.
type TraceLine struct {
	AtMS  int64
	Route Route
	// Body is for [DecodeRequest].
	Body []byte
}

type traceJSON struct {
	AtMS     *Whole         `json:"at_ms"`
	Queue    string         `json:"queue"`
	Op       Op             `json:"op"`
	AsPlayer string         `json:"as_player,omitzero"`
	Body     jsontext.Value `json:",embed"`
}

// ParseTraceLine splits a line into its time, route and body. It does not check the body.
func ParseTraceLine(line []byte) (TraceLine, error) {
	var read traceJSON
	if err := json.Unmarshal(line, &read); err != nil {
		return TraceLine{}, errors.New(explainTraceLine(line, err).Message)
	}
	if read.AtMS == nil || read.Op == "" || read.Queue == "" {
		return TraceLine{}, errors.New("a line needs at_ms, queue and op")
	}
	if err := first(checkRange("at_ms", *read.AtMS, 0, maxTraceMS), checkName("queue", read.Queue)); err != nil {
		return TraceLine{}, errors.New(err.Message)
	}
	return TraceLine{int64(*read.AtMS), Route{Queue: read.Queue, Op: read.Op, Player: read.AsPlayer}, read.Body}, nil
}

// explainTraceLine words a fault as it would be in a request.
func explainTraceLine(line []byte, err error) *Error {
	if fault := new(unpacker).decode(line, new(traceJSON)); fault != nil {
		return fault
	}
	return explainJSON(err)
}

// AppendTraceLine encodes a request as one line of a trace, with its line end. It leaves out a player token.
func AppendTraceLine(dst []byte, atMS int64, request Request) ([]byte, error) {
	if join, ok := request.Body.(*Join); ok && join.Token != "" {
		withoutToken := *join
		withoutToken.Token = ""
		request.Body = &withoutToken
	}
	body, err := JSON.Append(nil, request.Body)
	if err != nil {
		return dst, err
	}
	dst, err = JSON.Append(dst, traceJSON{new(Whole(atMS)), request.Queue, request.Body.Op(), request.Player, body})
	return append(dst, '\n'), err
}
