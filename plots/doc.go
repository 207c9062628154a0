// Package plots draws qrlab's charts and tables, one call each, on gonum/plot.
//
// A chart is a [Figure], which shows itself in a GoNB notebook or saves itself
// as PNG, SVG or PDF, on a [Page] such as a journal's [Column].
// A chart of records names the device that they come from,
// and says so when they are [Recorded] rather than measured just now.
//
// No data make a chart fail. On a logarithmic axis a zero is drawn on a
// labelled floor, and NaN or Inf beyond the top as a failure. A chart without
// data says that it has none, and one that leaves records out says which.
package plots
