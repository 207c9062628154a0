package main

import (
	"fmt"
	"html"
	"html/template"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
)

// filesFolder holds the site's copies of the module's other files that a page links to.
const filesFolder = "files"

// page is a lesson or its solutions.
type page struct {
	Path     string // within the site
	Root     string // the way from the page to the site's top
	Title    string
	Question string
	Sections []section
	Body     template.HTML

	Previous, Next, Solutions *page

	linked []string // files of the module
}

type section struct{ ID, Name string }

var (
	title    = regexp.MustCompile(`<h1[^>]*>(.*?)</h1>`)
	question = regexp.MustCompile(`</h1>\s*<p><strong>(.*?)</strong>`)
	heading  = regexp.MustCompile(`<h2 id="([^"]*)">(.*?)</h2>`)
	markup   = regexp.MustCompile(`<[^>]*>|¶`)
	// localLink matches a link to a file, up to its fragment.
	localLink = regexp.MustCompile(`<a href="[^":#]+["#]`)
)

func plain(markedUp string) string { return html.UnescapeString(markup.ReplaceAllString(markedUp, "")) }

// readCourse reads the lessons in order. Solutions lie between their lesson and the next.
func (s site) readCourse() (lessons []*page, err error) {
	names, err := fs.Glob(os.DirFS("notebooks"), "*.ipynb")
	if err != nil {
		return nil, err
	}
	for i, name := range names {
		number, _, _ := strings.Cut(name, "_")
		lesson, err := s.readPage(name, number)
		if err != nil {
			return nil, err
		}
		if lesson.Solutions, err = s.readPage("solutions/"+number+"_solutions.ipynb", number); err != nil {
			return nil, err
		}
		lesson.Solutions.Previous = lesson
		if i > 0 {
			before := lessons[i-1]
			lesson.Previous, before.Next, before.Solutions.Next = before, lesson, lesson
		}
		lessons = append(lessons, lesson)
	}
	return lessons, nil
}

// readPage takes a notebook's path under notebooks/.
func (s site) readPage(name, number string) (*page, error) {
	p := &page{Path: strings.TrimSuffix(name, ".ipynb") + ".html", Root: strings.Repeat("../", strings.Count(name, "/"))}
	cells, err := os.ReadFile(path.Join(s.cells, path.Base(p.Path)))
	if err != nil {
		return nil, fmt.Errorf("notebooks/%s was not rendered: %w", name, err)
	}
	body := string(cells)
	found := title.FindStringSubmatch(body)
	if found == nil {
		return nil, fmt.Errorf("notebooks/%s has no title: begin it with a line such as \"# Title\"", name)
	}
	p.Title = number + " " + plain(found[1])
	if found := question.FindStringSubmatch(body); found != nil {
		p.Question = plain(found[1])
	}
	for _, found := range heading.FindAllStringSubmatch(body, -1) {
		p.Sections = append(p.Sections, section{html.UnescapeString(found[1]), plain(found[2])})
	}
	p.Body = template.HTML(localLink.ReplaceAllStringFunc(body, p.relink))
	return p, nil
}

// relink points a link at a notebook's page, or at the site's copy of another file.
func (p *page) relink(link string) string {
	const opening = `<a href="`
	target, closing := link[len(opening):len(link)-1], link[len(link)-1:]
	if stem, isNotebook := strings.CutSuffix(target, ".ipynb"); isNotebook {
		return opening + stem + ".html" + closing
	}
	file := path.Join("notebooks", path.Dir(p.Path), target)
	p.linked = append(p.linked, file)
	return opening + p.Root + path.Join(filesFolder, file) + closing
}
