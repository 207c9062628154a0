package cuda

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

// Assertion is something that Go relies on in a kernel's source. It is compiled
// with the kernel, as static_assert lines, so a wrong one is a compile error
// that names it. Keep one that never changes in a package variable: a launch
// then neither renders nor reads its text.
type Assertion struct {
	lines string
	hash  uint64 // of lines; it tells kernels apart within this process
}

var assertionSeed = maphash.MakeSeed()

func newAssertion(lines string) Assertion {
	return Assertion{lines, maphash.String(assertionSeed, lines)}
}

// Asserting returns the kernel with more assertions. The kernels of one file
// share a binary only if they have the same ones, in the same order.
func (k Kernel) Asserting(more ...Assertion) Kernel {
	k.Assertions = slices.Concat(k.Assertions, more)
	return k
}

// Equal asserts the value of a constant expression, such as THREADS or sizeof(Shared).
func Equal(expression string, value int) Assertion {
	return newAssertion(compare(expression, "==", value))
}

// AtMost asserts a bound on a constant expression.
func AtMost(expression string, bound int) Assertion {
	return newAssertion(compare(expression, "<=", bound))
}

// All joins assertions into one.
func All(list ...Assertion) Assertion { return newAssertion(linesOf(list)) }

// Layout asserts that a T, as a kernel's argument, is laid out like the CUDA
// struct of this name: it has the same size, and so has each member, at the same
// offset. That goes for the members of members too.
//
// A field such as FirstRow is the member first_row, unless it is tagged
// `cuda:"another_name"`. Layout panics if a T cannot go to a kernel.
func Layout[T any](name string) Assertion {
	t := reflect.TypeFor[T]()
	size, _ := sizeAndAlignment(t)
	return newAssertion(compare("sizeof("+name+")", "==", size) + memberLines(t, name, "", 0))
}

// memberLines asserts the members of t, which lies at this path and offset in the named struct.
func memberLines(t reflect.Type, name, path string, start int) (lines string) {
	if t.Kind() != reflect.Struct {
		return ""
	}
	end := 0
	for i := range t.NumField() {
		field := t.Field(i)
		tag := field.Tag.Get("cuda")
		if tag == "-" {
			continue
		}
		size, alignment := sizeAndAlignment(field.Type)
		offset := (end + alignment - 1) / alignment * alignment
		end = offset + size

		member := path + cmp.Or(tag, snakeCase(field.Name))
		lines += compare(fmt.Sprintf("MEMBER_OFFSET(%s, %s)", name, member), "==", start+offset)
		lines += compare(fmt.Sprintf("MEMBER_SIZE(%s, %s)", name, member), "==", size)
		lines += memberLines(field.Type, name, member+".", start+offset)
	}
	return lines
}

func sizeAndAlignment(t reflect.Type) (size, alignment int) {
	value, err := layOut(reflect.Zero(t))
	if err != nil {
		panic(err)
	}
	return len(value.data), value.alignment
}

// wordStart finds the capital that starts a word within a name.
var wordStart = regexp.MustCompile(`\B([A-Z][a-z])`)

func snakeCase(name string) string { return strings.ToLower(wordStart.ReplaceAllString(name, "_$1")) }

func compare(expression, operator string, value int) string {
	return fmt.Sprintf("static_assert((%[1]s) %[2]s %[3]d, \"Go expects %[1]s %[2]s %[3]d\");\n", expression, operator, value)
}

func linesOf(list []Assertion) string {
	var lines strings.Builder
	for _, a := range list {
		lines.WriteString(a.lines)
	}
	return lines.String()
}

// assertionMacros precede the assertions. NVRTC has no offsetof, nor
// __builtin_offsetof in 12.0 or 13.0; the simulator's g++ has no __INTADDR__.
const assertionMacros = `
#line 1 "assertions from Go"
#ifdef __GNUC__
#define MEMBER_OFFSET(Struct, member) __builtin_offsetof(Struct, member)
#else
#define MEMBER_OFFSET(Struct, member) __INTADDR__(&((Struct*)0)->member)
#endif
#define MEMBER_SIZE(Struct, member) sizeof(((Struct*)0)->member)
`

// assertionSource is what follows the kernel's own text.
func (k Kernel) assertionSource() string {
	if len(k.Assertions) == 0 {
		return ""
	}
	return assertionMacros + linesOf(k.Assertions)
}

// assertionHash stands for all the kernel's assertions.
func (k Kernel) assertionHash() (hash uint64) {
	for _, a := range k.Assertions {
		hash = 31*hash + a.hash
	}
	return hash
}
