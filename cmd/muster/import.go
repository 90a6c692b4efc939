package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/muster/muster/cmd/muster/internal/flexmatch"
)

type importCmd struct {
	Flexmatch flexmatchCmd `cmd:"" help:"Turn an Amazon GameLift FlexMatch rule set into a config."`
}

type flexmatchCmd struct {
	File  string `arg:"" help:"The rule set, in JSON with or without comments; - reads standard input."`
	Queue string `required:"" placeholder:"NAME" help:"The name of the queue."`
	Out   string `required:"" placeholder:"FILE" help:"The config to write. A script, if one is needed, goes beside it and ends in .lua."`
	Force bool   `help:"Replace files that exist."`
}

type outputFile struct {
	path    string
	content []byte
}

func (c *flexmatchCmd) Run() error {
	scriptPath := strings.TrimSuffix(c.Out, filepath.Ext(c.Out)) + ".lua"
	if strings.EqualFold(scriptPath, c.Out) {
		return fmt.Errorf("--out names the config, which is YAML: %s would be its script", c.Out)
	}
	result, err := readInput(c.File, func(name string, file io.Reader) (flexmatch.Result, error) {
		saved, err := io.ReadAll(io.LimitReader(file, flexmatch.MaxBytes+1))
		if err != nil {
			return flexmatch.Result{}, err
		}
		result, err := flexmatch.Import(saved, c.Queue, filepath.Base(scriptPath))
		if err != nil {
			return result, fmt.Errorf("%s: %w", name, err)
		}
		return result, nil
	})
	if err != nil {
		return err
	}

	files := []outputFile{{c.Out, result.Config}}
	if result.Script != nil { // first, so that a service which watches the config finds it
		files = []outputFile{{scriptPath, result.Script}, files[0]}
	}
	if err := c.write(files); err != nil {
		return err
	}
	for _, note := range result.Notes {
		fmt.Println(note)
	}
	return nil
}

func (c *flexmatchCmd) write(files []outputFile) error {
	for _, f := range files {
		if old, err := os.ReadFile(f.path); err == nil && !bytes.Equal(old, f.content) && !c.Force {
			return fmt.Errorf("%s exists: choose another --out, or give --force to replace it", f.path)
		}
	}
	for _, f := range files {
		if err := os.WriteFile(f.path, f.content, 0o644); err != nil {
			return err
		}
		fmt.Println("Wrote", f.path)
	}
	return nil
}
