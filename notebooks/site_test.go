//go:build jupyter

package notebooks

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const phoneWidth = 390

// Each script lists what is wrong with the open page.
var pageFaults = map[string]string{
	"needs the network": `[...document.querySelectorAll("[src], link[href]")].map(e => e.src || e.href).filter(url => !/^(file|data):/.test(url))`,
	"is wider than the screen": fmt.Sprintf(
		`[document.documentElement.scrollWidth, innerWidth].filter(width => width > %d)`, phoneWidth),
	"shows raw TeX": `[...document.querySelectorAll(".prose")].flatMap(prose => {
		const words = prose.cloneNode(true)
		words.querySelectorAll(".katex, code, pre").forEach(e => e.remove())
		return words.textContent.match(/(\$|\\[a-z]{2}).{0,60}/g) ?? []
	})`,
	// Scrolled to its end, a listing must show the end of its longest line. Only a box that a reader can scroll is scrolled.
	"cuts off code": fmt.Sprintf(`[...document.querySelectorAll("pre")].filter(pre => {
		const text = document.createRange()
		text.selectNodeContents(pre)
		const start = text.getBoundingClientRect().left
		if (/auto|scroll/.test(getComputedStyle(pre).overflowX)) pre.scrollLeft = pre.scrollWidth
		const end = text.getBoundingClientRect().right, edge = Math.min(pre.getBoundingClientRect().right, %d)
		pre.scrollLeft = 0
		return pre.checkVisibility() && (start < 0 || end > edge + 1 || parseFloat(getComputedStyle(pre).fontSize) < 12)
	}).map(pre => pre.textContent.slice(0, 40))`, phoneWidth),
	"has a broken picture": `[...document.images].filter(i => !i.naturalWidth).map(i => i.alt)`,
	"links to a missing section": `[...document.querySelectorAll(".sections a")].filter(a =>
		!document.getElementById(a.hash.slice(1)) && !document.getElementById(decodeURIComponent(a.hash.slice(1)))).map(a => a.hash)`,
}

// visit opens a page of the site, and waits for its scripts and fonts.
func (b *browser) visit(folder, page string) {
	b.t.Helper()
	b.call("Page.navigate", map[string]any{"url": "file://" + filepath.Join(folder, page)}, nil)
	b.await(fmt.Sprintf(`location.pathname.endsWith(%q) && document.readyState == "complete" && document.fonts.status == "loaded"`, page))
}

func pageOf(notebook string) string { return strings.TrimSuffix(notebook, ".ipynb") + ".html" }

func expectLinksToExist(t *testing.T, page string) {
	t.Helper()
	text, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	for _, link := range regexp.MustCompile(`<a [^>]*href="([^":#]+)[#"]`).FindAllSubmatch(text, -1) {
		if _, err := os.Stat(filepath.Join(filepath.Dir(page), string(link[1]))); err != nil {
			t.Errorf("%s links to %s, which is missing", filepath.Base(page), link[1])
		}
	}
}

func TestSiteOnAPhoneWithNoNetwork(t *testing.T) {
	folder := t.TempDir()
	runCommand(t, "bash", "jupyter.sh", "site", folder)
	b := openBrowser(t, "about:blank")
	b.call("Network.enable", map[string]any{}, nil)
	b.call("Network.emulateNetworkConditions", map[string]any{"offline": true, "latency": 0, "downloadThroughput": -1, "uploadThroughput": -1}, nil)
	b.call("Emulation.setDeviceMetricsOverride", map[string]any{"width": phoneWidth, "height": 1600, "deviceScaleFactor": 1, "mobile": true}, nil)

	t.Run("every page can be read", func(t *testing.T) {
		b.t = t
		code := regexp.MustCompile("(?s)```.*?```|`[^`]*`")
		for _, path := range coursePaths(t) {
			expectLinksToExist(t, filepath.Join(folder, pageOf(path)))
			b.visit(folder, pageOf(path))
			b.photograph("site-" + strings.TrimSuffix(filepath.Base(path), ".ipynb"))
			for fault, script := range pageFaults {
				if found, ran := b.evaluate(script).([]any); !ran || len(found) > 0 {
					t.Errorf("%s %s: %q", path, fault, found)
				}
			}
			prose, listings := cells(t, path)
			if got := b.evaluate(`document.querySelectorAll(".code pre").length`); got != float64(len(listings)) {
				t.Errorf("%s shows %v of its %d code cells", path, got, len(listings))
			}
			const typeset = `!navigator.onLine && !!document.querySelector("main .katex") &&
				[...document.fonts].some(font => font.family.includes("KaTeX") && font.status == "loaded")`
			if strings.Contains(code.ReplaceAllString(prose, ""), "$") && b.evaluate(typeset) != true {
				t.Errorf("%s has no typeset mathematics offline", path)
			}
		}
	})

	t.Run("the contents and the links lead through the course", func(t *testing.T) {
		b.t = t
		expectLinksToExist(t, filepath.Join(folder, "index.html"))
		b.visit(folder, "index.html")
		b.photograph("site-index")
		lessons := lessonPaths(t)
		if got := b.evaluate(`document.querySelectorAll(".contents li").length`); got != float64(len(lessons)) {
			t.Errorf("the contents list %v of %d lessons", got, len(lessons))
		}
		link, before := ".contents a", ""
		for _, path := range lessons {
			b.evaluate(fmt.Sprintf(`document.querySelector(%q).click()`, link))
			b.await(fmt.Sprintf(`location.pathname.endsWith(%q) && document.readyState == "complete"`, pageOf(path)))
			prose, _ := cells(t, path)
			heading, _, _ := strings.Cut(strings.TrimPrefix(prose, "# "), "\n")
			if title, _ := b.evaluate(`document.title`).(string); !strings.Contains(title, strings.ReplaceAll(heading, "`", "")) {
				t.Errorf("%s has the title %q", path, title)
			}
			if back := b.evaluate(`document.querySelector("[rel=prev]")?.getAttribute("href") ?? ""`); back != before {
				t.Errorf("%s leads back to %q", path, back)
			}
			link, before = "[rel=next]", pageOf(path)
		}
	})
}
