package plots

import "testing"

func TestAFigureIsShownAsWideAsItsPage(t *testing.T) {
	for page, want := range map[Page]int{{}: 816, Column(): 336, TwoColumns(): 687, Slide(): 1280} {
		if got := page.screenWidth(); got != want {
			t.Errorf("%v is shown %d pixels wide, want %d", page, got, want)
		}
	}
}
