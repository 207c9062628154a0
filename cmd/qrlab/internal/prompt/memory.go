package prompt

import "maps"

// memory is what the entries so far have left. A name is in at most one of its maps.
type memory struct {
	imports      map[string]string // paths by name; "_ PATH" names a blank import
	declarations map[string]*declaration
	variables    map[string]*variable
	lost         map[string]string // why a variable did not last
}

// variable is one whose value is in a file.
type variable struct {
	name      string
	goType    string // as a program declares it
	shortType string
	group     *group
}

// group is a file of variables that share memory, and so are loaded together. A
// member whose name has been given to something else stays until the next save.
type group struct {
	path    string
	members []*variable
}

func newMemory() *memory {
	return &memory{map[string]string{}, map[string]*declaration{}, map[string]*variable{}, map[string]string{}}
}

// clone lets an entry change the memory only if it succeeds.
func (m *memory) clone() *memory {
	return &memory{maps.Clone(m.imports), maps.Clone(m.declarations), maps.Clone(m.variables), maps.Clone(m.lost)}
}

func (m *memory) knows(name string) bool {
	return m.imports[name] != "" || m.declarations[name] != nil || m.variables[name] != nil || m.lost[name] != ""
}

// free forgets a name. The other constants of its group go with it.
func (m *memory) free(name string) {
	if d := m.declarations[name]; d != nil {
		for _, other := range d.names {
			delete(m.declarations, other)
			m.lost[other] = "it was declared together with " + name + ", which is gone"
		}
	}
	delete(m.imports, name)
	delete(m.variables, name)
	delete(m.lost, name)
}

func (m *memory) declare(d declaration) {
	for _, name := range d.names {
		m.free(name)
	}
	for _, name := range d.names {
		m.declarations[name] = &d
	}
}

// isCurrent reports whether the variable still has its name.
func (m *memory) isCurrent(v *variable) bool { return m.variables[v.name] == v }

// files are those that hold a current variable.
func (m *memory) files() map[string]bool {
	files := map[string]bool{}
	for _, v := range m.variables {
		files[v.group.path] = true
	}
	return files
}
