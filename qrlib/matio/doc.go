// Package matio reads and writes matrix files.
//
// It reads NumPy's .npy and .npz, safetensors, Matrix Market and tables of text
// (CSV, TSV or columns between spaces), each of them gzipped or not, and knows
// them by their content. "FILE:name" names one array of an .npz or safetensors
// file, and "-" is standard input. It writes .npy and .npz.
//
// The last two dimensions of an array are a matrix, and any before them the
// batch. An array of one dimension is a single column.
//
// A file is read as its author meant it or not at all: one that is truncated,
// ragged or ambiguous gives an error with the place and the cause. Whatever
// holds a number in a table and is not in its matrix is told in [File.Notes].
// [File.Columns] and [ReadColumns] give a table's columns by name. Sizes in a
// header are checked against the file and the machine before anything is
// allocated. NaN and Inf are read as they are.
//
// Output is atomic: until it is complete, an earlier file of that name is intact.
package matio
