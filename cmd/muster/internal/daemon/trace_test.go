package daemon

import (
	"os"
	"path/filepath"
	"testing"
)

func TestARecordingIsContinuedAfterItsLastWholeLine(t *testing.T) {
	const line = `{"at_ms":7,"queue":"duel","op":"stats"}`
	for _, c := range []struct {
		before, after string
		lastMS        int64
		refused       bool
	}{
		{"", "", 0, false},
		{line + "\n", line + "\n", 7, false},
		{line + "\r\n\r\n", line + "\r\n\r\n", 7, false},
		{line, line + "\n", 7, false},
		{line + "\n" + line[:20], line + "\n", 7, false},
		{line + "\n\x00\x00", line + "\n", 7, false},
		{line[:20], "", 0, false},
		{"queues:\n  duel:", "queues:\n  duel:", 0, true},
		{"notes", "notes", 0, true},
	} {
		path := filepath.Join(t.TempDir(), "trace.jsonl")
		if err := os.WriteFile(path, []byte(c.before), 0o600); err != nil {
			t.Fatal(err)
		}
		file, lastMS, err := openTrace(path)
		if err == nil {
			defer file.Close()
		}
		if after, _ := os.ReadFile(path); string(after) != c.after || lastMS != c.lastMS || (err != nil) != c.refused {
			t.Errorf("%q: got %q, %d, %v", c.before, after, lastMS, err)
		}
	}
}
