// Package english counts and lists things in a sentence.
package english
