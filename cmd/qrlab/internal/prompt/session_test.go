package prompt

import (
	"errors"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// open starts a session whose two streams go to one text.
func open(t testing.TB) (*session, *strings.Builder) {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("GoNB does not run on Windows")
	}
	t.Setenv("QRLAB_DEVICE", "cpu")
	var printed strings.Builder
	s, err := openSession(t.Context(), Options{Stdout: &printed, Stderr: &printed, Charts: t.TempDir()}.output())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.console.Close)
	return s, &printed
}

// converse gives a session entries, each followed by all that it must print.
func converse(t *testing.T, exchange ...string) *session {
	t.Helper()
	s, printed := open(t)
	for pair := range slices.Chunk(exchange, 2) {
		printed.Reset()
		if err := s.obey(t.Context(), pair[0]); err != nil && !errors.Is(err, errReported) {
			printed.WriteString(err.Error())
		}
		if got := strings.TrimSpace(printed.String()); got != pair[1] {
			t.Errorf("%s\nprinted\n%s\nwant\n%s", pair[0], got, pair[1])
		}
	}
	return s
}

func TestVariablesLastAndShareMemoryAsInOneProgram(t *testing.T) {
	s := converse(t,
		`x := func() []int { fmt.Println("computed"); return []int{1, 2, 3} }(); tail := x[1:]; other := 1+1`, "computed",
		"twice := func() { x[2] *= 2 }", "",
		"twice(); tail[0] = 7", "",
		`x := fmt.Sprint(x, other); x`, "[1 7 6] 2",
		"tail", "[7 6]",
		"twice()", "cannot assign to x[2] (neither addressable nor a map index expression)\n    func twice() { x[2] *= 2 }",
		"other = 5; tail[2]", "panic: runtime error: index out of range [2] with length 2",
		"other = 6; return", "the entry ended early, so it has changed no variable",
		"other", "2",
		":forget other", "",
		":vars", "tail  []int\nx     string",
	)
	if files, _ := os.ReadDir(s.values); len(files) != 2 {
		t.Errorf("two variables have the files %v", files)
	}
}

func TestWhatCannotLastSaysSo(t *testing.T) {
	const reason = "a *qrlib.Buffer[float32] is open only in the process that made it"
	converse(t,
		"shape := qrlib.Shape{1, 2, 2}; buffer := must(qrlib.NewBuffer[float32](qrlib.CPU(), shape))",
		"buffer will not last beyond this entry: "+reason+". Use it in the entry that makes it.",
		"buffer.Shape()", "buffer did not last: "+reason,
		"options := []qrlib.Option{qrlib.WithPrecision(qrlib.TF32), qrlib.WithWidth(16)}", "",
		"must(qrlib.Factor(ctx, qrlib.NewBatch[float32](1, shape.M, 2), options...)).Precision()", "tf32",
		"options[0] = qrlib.WithPivoting()", "options will not last beyond this entry: it holds a function. Use it in the entry that makes it.",
		"type point struct{ x int }; p := point{1}", "",
		"type point struct{ y float64 }", "",
		"p", "p cannot be brought back: its type was defined differently when it was kept",
	)
}

func TestGoIsTakenAsTyped(t *testing.T) {
	converse(t,
		"type pair[T any] struct{ x, y T }", "",
		"func (p *pair[T]) First() T { unused := 0; return p.x }", "",
		"const (\n_ = iota\none\n)", "",
		`import text "strings"`, "",
		"packages := &pair[string]{x: `a\n!b\n%%`}\ntext.ToUpper(packages.First())\n!true\npackages.y + fmt.Sprint(one)", "A\n!B\n%%\nfalse\n1",
		`for i, v := range "a" { var w int }
		if a := 1; true {} else if b := func() int { return 1 }; false {}
		switch v := any(1).(type) { case int: c := 1; fmt.Print("int") }
		select { case v := <-time.After(0): }`, "int",
		`_, err := matio.Read[float32]("absent.npy")`, "err is not nil: absent.npy: no such file or directory",
		`errors.Is(err, fs.ErrNotExist); strconv.Atoi("12"); len(make([]int, 2))`, "true\n12\n2",
		`qrlib.OpenDevice("gpu")`, "bad option: unknown device \"gpu\"; choose from auto, cpu, cuda, cuda:N",
		"qrlib.OpenDevice()", "not enough arguments in call to qrlib.OpenDevice; it wants (string)",
		"x := )", "syntax error: expected operand, found ')'",
		"}", "syntax error: unexpected }",
	)
}

func TestRecordsPrintAsTheirTable(t *testing.T) {
	s, printed := open(t)
	if err := s.evaluate(t.Context(), "[]sweep.Record{{MS: 12.5}}"); err != nil || !strings.Contains(printed.String(), "GFLOP/s") || !strings.Contains(printed.String(), "12.5") {
		t.Errorf("got %v after\n%s", err, printed)
	}
}

func TestARuntimeDumpIsLeftOutHoweverItArrives(t *testing.T) {
	t.Setenv("GOTRACEBACK", "")
	const message = "working\nfatal error: stack overflow\n"
	for size := 1; size < 60; size++ {
		var printed strings.Builder
		out := Options{Stderr: &printed}.output()
		for chunk := range slices.Chunk([]byte(message+"\nruntime stack:\nruntime.throw()\n"), size) {
			out.Stream("stderr", string(chunk))
		}
		out.endEntry()
		if out.Stream("stderr", "next"); printed.String() != message+"next" {
			t.Fatalf("in chunks of %d: %q", size, &printed)
		}
	}
}

func TestAnEntryGoesOnOnlyIfMoreCouldFinishIt(t *testing.T) {
	for text, want := range map[string]bool{
		"for {": true, "f(1,": true, "x := 1 +": true, "s := `a": true, "/* a": true, "func f() {": true, "func() {": true, "import (": true, "a.": true,
		"f(1": false, "}": false, `s := "a`: false, "func() {}()": false, "func f() {}": false, "// {": false, "x := '{'": false,
	} {
		if _, err := parseEntry(text); errors.As(err, new(unfinished)) != want {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestCompletion(t *testing.T) {
	s := converse(t, "batch := qrlib.NewBatch[float32](1, 2, 2)", "")
	for text, want := range map[string]string{
		"x := matg": "matgen", "print(bat": "batch", "qrlib.QR": "QR QRMixed", "1 + batch.M": "M Matrix", ":v": ":vars",
		"f(must(qrlib.Factor(ctx, batch)).Full": "FullQ FullR", "batch.row": "", "absent.": "", "1.": "", "os.Exit(1).": "",
	} {
		if head, words := s.complete(text); strings.Join(words, " ") != want || len(words) > 0 && !strings.HasPrefix(head+words[0], text) {
			t.Errorf("%q: got %q and %q, want %q", text, head, words, want)
		}
	}
}

// Each program names a new file for its variables, so Go's cache has none of them.
func BenchmarkWarmEntry(b *testing.B) {
	for _, c := range [][3]string{
		{"sum", "1", "1+1"},
		{"factor", "a := qrlib.NewBatch[float32](4, 64, 64)", "f := must(qrlib.Factor(ctx, a))"},
		{"chart", "a := qrlib.NewBatch[float32](4, 64, 64)", `plots.HeatMap("A", plots.MatrixOf("A", a, 0))`},
		{"256MiB", "a := qrlib.NewBatch[float32](256, 512, 512)", "a.Set(0, 0, 0, 1)"},
	} {
		b.Run(c[0], func(b *testing.B) {
			s, _ := open(b)
			err := errors.Join(s.evaluate(b.Context(), c[1]), s.evaluate(b.Context(), c[2]))
			for err == nil && b.Loop() {
				err = s.evaluate(b.Context(), c[2])
			}
			if err != nil {
				b.Fatal(err)
			}
		})
	}
}
