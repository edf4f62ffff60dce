// Package shellword quotes text for a POSIX shell.
package shellword
