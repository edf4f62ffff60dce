// Package nodedrain holds the forecast and the progress of a drain.
package nodedrain
