package script

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
	"github.com/yuin/gopher-lua/parse"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// concatMeter names the global that charges for the result of "..". No script can spell it.
const concatMeter = "(concatenation)"

func compile(path string, saved []byte) (*lua.FunctionProto, error) {
	source, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), saved)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	statements, err := parse.Parse(bytes.NewReader(source), path)
	if err != nil {
		return nil, locate(err, path, source)
	}
	meterConcatenations(reflect.ValueOf(statements))
	chunk, err := lua.Compile(statements, path)
	if err != nil {
		return nil, locate(err, path, source)
	}
	return chunk, nil
}

// locate rewrites the parser's and the compiler's errors as file:line: cause.
func locate(err error, path string, source []byte) error {
	var syntax *parse.Error
	var meaning *lua.CompileError
	switch {
	case errors.As(err, &syntax) && syntax.Pos.Line == parse.EOF:
		lastLine := 1 + bytes.Count(bytes.TrimRight(source, "\r\n"), []byte("\n"))
		return fmt.Errorf("%s:%d: %s at the end of the file", path, lastLine, syntax.Message)
	case errors.As(err, &syntax):
		return fmt.Errorf("%s:%d: %s near %q", path, syntax.Pos.Line, syntax.Message, syntax.Token)
	case errors.As(err, &meaning):
		return fmt.Errorf("%s:%d: %s", path, meaning.Line, meaning.Message)
	default:
		return fmt.Errorf("%s: %w", path, err)
	}
}

// meterConcatenations passes the result of every ".." in a syntax tree through concatMeter.
// The operator is one instruction whatever its size, so s = s .. s in a loop would use up
// the machine's memory in forty steps.
func meterConcatenations(node reflect.Value) {
	switch node.Kind() {
	case reflect.Slice:
		for i := range node.Len() {
			meterConcatenations(node.Index(i))
		}
	case reflect.Struct:
		for i := range node.NumField() {
			meterConcatenations(node.Field(i))
		}
	case reflect.Pointer:
		meterConcatenations(node.Elem())
	case reflect.Interface:
		meterConcatenations(node.Elem())
		if concatenation, ok := node.Interface().(*ast.StringConcatOpExpr); ok {
			meter := &ast.IdentExpr{Value: concatMeter}
			call := &ast.FuncCallExpr{Func: meter, Args: []ast.Expr{concatenation}, AdjustRet: true}
			meter.Node, call.Node = concatenation.Node, concatenation.Node
			node.Set(reflect.ValueOf(call))
		}
	}
}
