// Package notebooks holds the course, a set of GoNB notebooks, and the tests
// that keep it complete. It has no code of its own.
package notebooks
