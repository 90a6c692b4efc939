package coder

import (
	"strings"
	"testing"
)

type note struct {
	id, text, later string
	urgent          bool
	after           int
}

// code is that of a release which knows the fields up to a tag.
func (n *note) code(c *Coder, knows byte) {
	Text(c, &n.id)
	f := c.Fields()
	if f.Has(1, n.text != "") {
		Text(c, &n.text)
	}
	if knows >= 2 && f.Has(2, n.later != "") {
		Word(c, &n.later, []string{"usual"})
	}
	if knows >= 3 {
		f.Flag(3, &n.urgent)
	}
	f.End()
	Number(c, &n.after)
}

func TestReleasesThatKnowOtherFieldsReadEachOther(t *testing.T) {
	long := strings.Repeat("x", 20_000)
	for _, c := range []struct {
		writer, reader byte
		written, want  note
	}{
		{3, 3, note{"a", long, "usual", true, 7}, note{"a", long, "usual", true, 7}},
		{3, 3, note{"a", "", "rare", false, 7}, note{"a", "", "rare", false, 7}},
		{3, 1, note{"a", "b", long, true, 7}, note{"a", "b", "", false, 7}},
		{1, 3, note{"a", "b", "c", true, 7}, note{"a", "b", "", false, 7}},
	} {
		var w Coder
		c.written.code(&w, c.writer)
		var got note
		r := StringReader(string(w.Data))
		got.code(&r, c.reader)
		if got != c.want || r.Err() != nil || len(r.Data) > 0 {
			t.Errorf("from %d to %d: got %.40v, %v", c.writer, c.reader, got, r.Err())
		}
		for cut := range min(len(w.Data), 50) {
			r := Reader(Version, w.Data[:cut])
			new(note).code(&r, c.reader)
			if r.Err() == nil {
				t.Errorf("the first %d bytes read as a whole note", cut)
			}
		}
	}
}
