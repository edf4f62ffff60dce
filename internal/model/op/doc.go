// Package op holds one operation from start to end: its request, plan, steps, status and result.
// Their JSON is what histories store.
package op
