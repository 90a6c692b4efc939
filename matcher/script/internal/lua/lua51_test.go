package lua

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// prelude gives the programs show and try. The same text runs in both interpreters.
const prelude = `` +
	`local function text(v) ` +
	`  if type(v) == "string" then return (string.format("%q", v):gsub("\n", "n")) end ` +
	`  if v ~= v then return "nan" end ` + // its sign depends on the processor
	`  if type(v) == "table" or type(v) == "function" then return type(v) end ` +
	`  return tostring(v) ` +
	`end ` +
	`function show(...) ` +
	`  local parts = {...} ` +
	`  for i = 1, select("#", ...) do parts[i] = text(parts[i]) end ` +
	`  print(table.concat(parts, " ", 1, select("#", ...))) ` +
	`end ` +
	`function try(f) show(pcall(f)) end `

// output runs a program and returns what it prints.
func output(t *testing.T, name, source string) string {
	t.Helper()
	chunk, err := Compile(name, []byte(source))
	if err != nil {
		t.Fatal(err)
	}
	var printed strings.Builder
	s := NewState(name)
	s.Define(s.Globals(), Builtins{"print": func(a Args) Value {
		fmt.Fprintln(&printed, a.Text(1))
		return Nil
	}})
	if _, err := s.Run(1<<30, func() Value { return s.Call(chunk.Function()) }); err != nil {
		t.Error(err)
	}
	return printed.String()
}

// compareWithLua51 runs a program here and in the lua5.1 program, and reports the lines that differ.
func compareWithLua51(t *testing.T, program string) {
	t.Helper()
	if _, err := exec.LookPath("lua5.1"); err != nil && os.Getenv("MUSTER_REQUIRE_TOOLS") != "1" {
		t.Skip("there is no lua5.1; `source .ci/tools` installs it")
	}
	var complaint strings.Builder
	reference := exec.Command("lua5.1", "-")
	reference.Stdin, reference.Stderr = strings.NewReader(prelude+program), &complaint
	printed, err := reference.Output()
	if err != nil || len(printed) == 0 {
		t.Fatalf("lua5.1: %v: %s", err, &complaint)
	}
	want, got := strings.Split(string(printed), "\n"), strings.Split(output(t, "stdin", prelude+program), "\n")
	if len(got) != len(want) {
		t.Errorf("printed %d lines, want %d", len(got), len(want))
	}
	differences := 0
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] && differences < 20 {
			differences++
			t.Errorf("line %d of the output:\n got %s\nwant %s", i+1, got[i], want[i])
		}
	}
}

func TestOrdinaryCodeGivesLua51sAnswers(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.lua")
	if len(paths) == 0 {
		t.Fatal("no programs in testdata")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			program, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			compareWithLua51(t, string(program))
		})
	}
}
