package main

import (
	"slices"
	"testing"
)

func TestDescribeC(t *testing.T) {
	got := describeC(`/* QRLAB_OLD = 3 */
typedef enum qrlab_flag { QRLAB_ONE = 1 /* why */ } qrlab_flag;
typedef struct qrlab_pair {
  int a; /* first */
  int b;
} qrlab_pair;
typedef uint64_t qrlab_plan;
const char* qrlab_name(qrlab_plan plan,
                       int* n);
`)
	want := []string{
		"c: QRLAB_ONE = 1", "c: typedef enum qrlab_flag", "c: typedef struct qrlab_pair { int a; int b; } qrlab_pair;",
		"c: typedef uint64_t qrlab_plan;", "c: const char* qrlab_name(qrlab_plan plan, int* n);",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestDescribePython(t *testing.T) {
	got := describePython(`class Pair(NamedTuple):
    """Two: no more."""

    Q: Array
    R: Array


def qr(
    a: Any, mode: Literal["r", "raw"] = "r", *, device: str | None = None
) -> Any:
    local: int = 1


def _hidden(a: Any) -> None: ...
`)
	want := []string{
		"python: def qr", "python: def qr, argument 0: a", `python: def qr, argument 1: mode="r"`,
		`python: def qr, mode may be "r"`, `python: def qr, mode may be "raw"`, "python: def qr, keyword: device=None",
		"python: class Pair(Q, R)",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
