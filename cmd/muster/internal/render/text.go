// Package render prints replies and events, for people or as JSON. Whatever players and backends
// wrote stays text: it cannot move the cursor, start a line or pass for another field.
package render

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf16"

	"github.com/muster/muster/codec"
)

// Printer writes one reply or event at a time.
type Printer struct {
	Out  io.Writer
	JSON bool
}

// Reply prints a reply.
func (p Printer) Reply(reply codec.Reply) error {
	return p.print(reply, func() string { return describeReply(reply) })
}

// Event prints an event on one line.
func (p Printer) Event(event codec.Event) error {
	return p.print(event, func() string { return describeEvent(event) })
}

// Stats prints several queues' counts as a table, or as one JSON line each.
func (p Printer) Stats(queues []*codec.Counts) error {
	if !p.JSON {
		_, err := fmt.Fprintln(p.Out, Safe(countsTable(queues)))
		return err
	}
	for _, counts := range queues {
		if err := p.Reply(counts); err != nil {
			return err
		}
	}
	return nil
}

// Moved says that a queue has a new shard.
func (p Printer) Moved(queue, shard string) error {
	return p.print(map[string]string{"queue": queue, "shard": shard}, func() string {
		return "Moved " + queue + " to the shard " + shard + ". Nobody serves it until that shard's config lists it."
	})
}

func (p Printer) print(message any, describe func() string) error {
	if !p.JSON {
		_, err := fmt.Fprintln(p.Out, Safe(describe()))
		return err
	}
	line, err := codec.JSON.Append(make([]byte, 0, usualLineBytes), message)
	if err != nil {
		return err
	}
	if !printableASCII(line) {
		line = []byte(Safe(string(line)))
	}
	_, err = p.Out.Write(append(line, '\n'))
	return err
}

const usualLineBytes = 1 << 10

func printableASCII(text []byte) bool {
	return !slices.ContainsFunc(text, func(b byte) bool { return b < ' ' || b > '~' })
}

// Safe escapes all that a terminal would act on, but for line ends. JSON keeps its meaning.
func Safe(text string) string {
	var safe strings.Builder
	for _, r := range text {
		if r == '\n' || unicode.IsGraphic(r) {
			safe.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&safe, `\u%04x`, unit)
		}
	}
	return safe.String()
}

// word quotes a user's text unless it is plainly one word.
func word(text string) string {
	if quoted := strconv.Quote(text); text == "" || quoted[1:len(quoted)-1] != text || strings.ContainsAny(text, " ,") {
		return quoted
	}
	return text
}

func words(texts []string) string {
	shown := make([]string, len(texts))
	for i, text := range texts {
		shown[i] = word(text)
	}
	return strings.Join(shown, ", ")
}

// shortestShownMS is the least that [duration] does not round to nothing.
const shortestShownMS = 50

func duration(ms int64) string {
	wait, precision := time.Duration(ms)*time.Millisecond, 100*time.Millisecond
	if wait >= 10*time.Second {
		precision = time.Second
	}
	return wait.Round(precision).String()
}

// number keeps enough digits for ratings on any scale.
func number(value float64) string {
	const digits = 5
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', digits, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

func clock(unixMS int64) string { return time.UnixMilli(unixMS).Format(time.TimeOnly) }

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// phrases builds a line from the parts that apply.
type phrases []string

func (p *phrases) add(applies bool, format string, args ...any) {
	if applies {
		*p = append(*p, fmt.Sprintf(format, args...))
	}
}

func (p phrases) String() string { return strings.Join(p, ", ") }
