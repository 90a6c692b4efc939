package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
)

// pageFile is the value of an --html flag.
type pageFile string

// Validate refuses, before a long run, a path that cannot be written or that holds anything but
// an earlier page. That covers every input under any name, and a trace taken for the flag's value.
func (p pageFile) Validate() error {
	info, err := os.Stat(string(p))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		_, err = os.Stat(filepath.Dir(string(p)))
		return err
	case err != nil:
		return err
	case info.IsDir():
		return fmt.Errorf("%s is a folder; name a file, such as report.html", p)
	case !info.Mode().IsRegular() || info.Size() == 0:
		return nil
	}
	file, err := os.Open(string(p))
	if err != nil {
		return err
	}
	defer file.Close()
	const sniffedBytes = 512
	start, err := io.ReadAll(io.LimitReader(file, sniffedBytes))
	if err == nil && !strings.HasPrefix(http.DetectContentType(start), "text/html") {
		return fmt.Errorf("%s is not a page, and will not be overwritten; name the page to write, such as --html report.html", p)
	}
	return err
}

// write does nothing without a path.
func (p pageFile) write(render func(io.Writer) error) error {
	if p == "" {
		return nil
	}
	var page bytes.Buffer
	if err := render(&page); err != nil {
		return err
	}
	return os.WriteFile(string(p), page.Bytes(), 0o644)
}
