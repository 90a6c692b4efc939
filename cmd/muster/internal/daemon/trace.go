package daemon

import (
	"bytes"
	"fmt"
	"io"
	"os"

	"github.com/muster/muster/codec"
)

// tailBytes holds the last two lines of any recording.
const tailBytes = 1 << 20

// openTrace opens a recording to add to, and returns the time of its last line.
func openTrace(path string) (file *os.File, lastMS int64, err error) {
	file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, 0, err
	}
	lastMS, err = mendTrace(file)
	if err != nil {
		_ = file.Close() // nothing was written
		return nil, 0, err
	}
	return file, lastMS, nil
}

// mendTrace makes a recording end with a whole line. One that a crash cut short is of a request that was never answered.
func mendTrace(file *os.File) (lastMS int64, err error) {
	info, err := file.Stat()
	if err != nil || info.Size() == 0 {
		return 0, err
	}
	tail, err := readTail(file.Name(), info.Size())
	if err != nil {
		return 0, err
	}
	whole, unfinished := cutLastLine(tail)
	if line, err := codec.ParseTraceLine(unfinished); err == nil {
		_, err = file.WriteString("\n")
		return line.AtMS, err
	}
	_, last := cutLastLine(bytes.TrimSpace(whole))
	line, err := codec.ParseTraceLine(last)
	if err != nil && (len(last) > 0 || !bytes.HasPrefix(unfinished, []byte(`{"at_ms"`))) {
		return 0, fmt.Errorf("%s holds something other than a trace; name another file", file.Name())
	}
	if len(unfinished) == 0 {
		return line.AtMS, nil
	}
	return line.AtMS, os.Truncate(file.Name(), info.Size()-int64(len(unfinished)))
}

func cutLastLine(text []byte) (before, last []byte) {
	start := bytes.LastIndexByte(text, '\n') + 1
	return text[:start], text[start:]
}

func readTail(path string, size int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	length := min(size, tailBytes)
	return io.ReadAll(io.NewSectionReader(file, size-length, length))
}
