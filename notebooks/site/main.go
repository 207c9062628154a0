// Command site makes the course's pages from the cells that nbconvert has
// rendered: it adds titles, contents, links between pages, and KaTeX.
//
//	site CELLS KATEX FOLDER
//
// It runs in the module's top folder, started by notebooks/jupyter.sh. CELLS
// has NAME.html for each notebook, and KATEX is KaTeX's folder dist.
package main

import (
	"bytes"
	_ "embed"
	"errors"
	"html/template"
	"io/fs"
	"log"
	"os"
	"path/filepath"
)

//go:embed page.html
var layout string

var templates = template.Must(template.New("").Parse(layout))

func main() {
	log.SetFlags(0)
	if len(os.Args) != 4 {
		log.Fatal("usage: site CELLS KATEX FOLDER")
	}
	if err := (site{cells: os.Args[1], katex: os.Args[2], folder: os.Args[3]}).build(); err != nil {
		log.Fatal(err)
	}
}

type site struct{ cells, katex, folder string }

func (s site) build() error {
	lessons, err := s.readCourse()
	if err != nil {
		return err
	}
	contents := map[string]any{"Title": "Fast QR: the course", "Root": "", "Lessons": lessons}
	err = errors.Join(s.render("index.html", "contents", contents), s.copyAssets())
	for _, lesson := range lessons {
		err = errors.Join(err, s.publish(lesson), s.publish(lesson.Solutions))
	}
	return err
}

func (s site) publish(p *page) error {
	err := s.render(p.Path, "page", p)
	for _, file := range p.linked {
		err = errors.Join(err, s.copy(file, filepath.Join(filesFolder, file)))
	}
	return err
}

func (s site) copyAssets() error {
	fonts, err := fs.Glob(os.DirFS(s.katex), "fonts/*.woff2")
	for _, name := range append(fonts, "katex.min.css", "katex.min.js", "contrib/auto-render.min.js") {
		err = errors.Join(err, s.copy(filepath.Join(s.katex, name), filepath.Join("katex", name)))
	}
	return errors.Join(err, s.copy("notebooks/site/site.css", "site.css"), s.copy("notebooks/site/site.js", "site.js"))
}

func (s site) render(name, layout string, data any) error {
	var text bytes.Buffer
	if err := templates.ExecuteTemplate(&text, layout, data); err != nil {
		return err
	}
	return s.write(name, text.Bytes())
}

func (s site) copy(from, name string) error {
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return s.write(name, content)
}

func (s site) write(name string, content []byte) error {
	path := filepath.Join(s.folder, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o666)
}
