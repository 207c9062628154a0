package csvtext

import "testing"

func TestGuardAndUnguard(t *testing.T) {
	for text, want := range map[string]string{
		"=1+1": "'=1+1", " @sum": "' @sum", "\u00a0-2": "'\u00a0-2", "+x": "'+x", "\tx": "'\tx", "\rx": "'\rx",
		"": "", "a=b": "a=b", "'quoted'": "'quoted'",
	} {
		if got := Guard(text); got != want || Unguard(got) != text {
			t.Errorf("%q became %q and then %q, want %q", text, got, Unguard(got), want)
		}
	}
}
