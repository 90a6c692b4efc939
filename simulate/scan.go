package simulate

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/muster/muster/codec"
)

const (
	// maxLineBytes is above a body's limit, so that a body which the service would refuse gets the same refusal.
	maxLineBytes = 16 << 20
	// chunkBytes is enough text to be worth another goroutine.
	chunkBytes = 128 << 10
)

// asText drops a byte order mark, and decodes the UTF-16 that one may announce.
func asText(saved io.Reader) io.Reader {
	return transform.NewReader(saved, unicode.BOMOverride(transform.Nop))
}

// scanTrace calls visit for each request, with the refusal that its body earns, if any.
// It decodes one chunk of the trace while it visits the one before.
func scanTrace(name string, trace io.Reader, visit func(timedRequest, *codec.Error) error) error {
	reader := traceReader{lines: bufio.NewScanner(asText(trace))}
	reader.lines.Buffer(make([]byte, chunkBytes), maxLineBytes)
	latestMS := int64(0)
	for next := reader.decodeChunk(); next != nil; {
		chunk := next
		next = reader.decodeChunk()
		for _, line := range <-chunk {
			if line.err != nil {
				return fmt.Errorf("%s:%d: %w (a trace has one JSON request on each line)", name, line.number, line.err)
			}
			if line.atMS < latestMS {
				return fmt.Errorf("%s:%d: at_ms goes back from %d to %d: a trace must be in time order", name, line.number, latestMS, line.atMS)
			}
			latestMS = line.atMS
			if err := visit(line.timedRequest, line.refusal); err != nil {
				return err
			}
		}
	}
	switch err := reader.lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return fmt.Errorf("%s:%d: the line is over the limit of %d bytes", name, reader.read+1, maxLineBytes)
	case err != nil:
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

type traceReader struct {
	lines *bufio.Scanner
	// read counts the lines so far, blank ones too.
	read  int
	ended bool
}

// decodeChunk reads the next lines and decodes them in the background. It returns nil after the last.
func (r *traceReader) decodeChunk() <-chan []traceLine {
	if r.ended {
		return nil
	}
	var lines []traceLine
	for size := 0; size < chunkBytes; {
		if !r.lines.Scan() {
			r.ended = true
			break
		}
		r.read++
		if text := bytes.TrimSpace(r.lines.Bytes()); len(text) > 0 {
			lines, size = append(lines, traceLine{number: r.read, text: bytes.Clone(text)}), size+len(text)
		}
	}
	decoded := make(chan []traceLine, 1)
	go func() {
		for i := range lines {
			lines[i].decode()
		}
		decoded <- lines
	}()
	return decoded
}

type traceLine struct {
	number int
	text   []byte

	timedRequest
	refusal *codec.Error
	// err says that the line is no request at all.
	err error
}

func (l *traceLine) decode() {
	parts, err := codec.ParseTraceLine(l.text)
	if err != nil {
		l.err = err
		return
	}
	l.atMS = parts.AtMS
	l.Request, l.refusal = codec.DecodeRequest(parts.Route, parts.Body)
}
