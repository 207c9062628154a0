package main

import (
	"fmt"
	"os"
	"regexp"
	"strings"
)

// bridgeNames describes the C header and the Python package from their text, so
// that the check needs neither a C compiler nor Python.
func bridgeNames() ([]string, error) {
	header, err := os.ReadFile("clib/qrlab.h")
	if err != nil {
		return nil, err
	}
	module, err := os.ReadFile("python/qrlab/__init__.py")
	if err != nil {
		return nil, err
	}
	return append(describeC(string(header)), describePython(string(module))...), nil
}

var (
	cComment  = regexp.MustCompile(`(?s)/\*.*?\*/`)
	cConstant = regexp.MustCompile(`QRLAB_\w+ = \d+`)
	cEnum     = regexp.MustCompile(`(?m)^typedef enum \w+`)
	// A structure is one line, since a further field would change its size for programs already built.
	cDeclaration = regexp.MustCompile(`(?m)^typedef struct [^}]*}[^;]*;|^typedef \w+ \w+;|^\w[\w *]* qrlab_\w+\([^)]*\);`)
)

func describeC(header string) (lines []string) {
	code := cComment.ReplaceAllString(header, "")
	for _, pattern := range []*regexp.Regexp{cConstant, cEnum, cDeclaration} {
		for _, found := range pattern.FindAllString(code, -1) {
			lines = append(lines, "c: "+strings.Join(strings.Fields(found), " "))
		}
	}
	return lines
}

var (
	pythonFunction = regexp.MustCompile(`(?ms)^def ([a-z]\w*)\((.*?)\) ->`)
	pythonClass    = regexp.MustCompile(`(?m)^class ([A-Z]\w*).*\n((?:\n| {4}.*\n)*)`)
	pythonField    = regexp.MustCompile(`(?m)^ {4}(\w+):`)
	pythonString   = regexp.MustCompile(`"[^"]*"`)
	// A parameter is a star, or a name, a type that may hold brackets, and perhaps a default.
	pythonParameter = regexp.MustCompile(`\*|(\w+): ((?:[^\[,=]|\[[^\]]*\])+)(?:= ([^,\n]+))?`)
)

func describePython(module string) (lines []string) {
	add := func(format string, args ...any) { lines = append(lines, "python: "+fmt.Sprintf(format, args...)) }
	for _, function := range pythonFunction.FindAllStringSubmatch(module, -1) {
		name, positional := function[1], true
		add("def %s", name)
		for i, p := range pythonParameter.FindAllStringSubmatch(function[2], -1) {
			parameter := strings.TrimSuffix(p[1]+"="+p[3], "=")
			switch {
			case p[0] == "*":
				positional = false
			case positional:
				add("def %s, argument %d: %s", name, i, parameter)
			default:
				add("def %s, keyword: %s", name, parameter)
			}
			for _, choice := range pythonString.FindAllString(p[2], -1) {
				add("def %s, %s may be %s", name, p[1], choice)
			}
		}
	}
	for _, class := range pythonClass.FindAllStringSubmatch(module, -1) {
		var fields []string // one line, since callers unpack them all
		for _, field := range pythonField.FindAllStringSubmatch(class[2], -1) {
			fields = append(fields, field[1])
		}
		add("class %s(%s)", class[1], strings.Join(fields, ", "))
	}
	return lines
}
