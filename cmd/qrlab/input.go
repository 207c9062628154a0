package main

import (
	"errors"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"github.com/qrlab/qrlab/cmd/qrlab/internal/filejob"
	"github.com/qrlab/qrlab/internal/atomicfile"
	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/matio"
)

var (
	delimiterOfName = map[string]rune{"comma": ',', "semicolon": ';', "tab": '\t', "pipe": '|', "space": ' '}
	decimalOfName   = map[string]rune{"point": '.', "comma": ','}
)

// textFlags settle what a table of text leaves in doubt.
type textFlags struct {
	skipRows             int
	delimiter, decimal   string
	columns              []string
	indexColumn, comment string
}

func (f *textFlags) add(cmd *cobra.Command) {
	cmd.Flags().IntVar(&f.skipRows, "skip-rows", 0, "`lines` above the numbers in a text file (default: found out)")
	choiceFlag(cmd, &f.delimiter, "delimiter", "between the cells of a text file", "comma", "semicolon", "tab", "pipe", "space")
	choiceFlag(cmd, &f.decimal, "decimal", "decimal mark of a text file", "point", "comma")
	cmd.Flags().StringSliceVar(&f.columns, "columns", nil, "read only these `columns` of a text file: names, numbers from 1, or ranges such as 2-5")
	cmd.Flags().StringVar(&f.indexColumn, "index-column", "", "the `column` of a text file that labels its rows: a name, a number or none (default: found out)")
	cmd.Flags().StringVar(&f.comment, "comment", "", "the `mark` that starts a comment in a text file, or none (default: #, % and //)")
}

func (f *textFlags) options(cmd *cobra.Command) ([]matio.Option, error) {
	options := []matio.Option{
		matio.WithDelimiter(delimiterOfName[f.delimiter]), matio.WithDecimal(decimalOfName[f.decimal]),
		matio.WithColumns(f.columns...), matio.WithIndexColumn(f.indexColumn), matio.WithFlagNames(),
	}
	if f.skipRows < 0 {
		return nil, usagef("--skip-rows cannot be negative")
	}
	if cmd.Flag("skip-rows").Changed {
		options = append(options, matio.WithSkipRows(f.skipRows))
	}
	if cmd.Flag("columns").Changed && len(f.columns) == 0 {
		return nil, usagef("--columns needs at least one column")
	}
	if f.comment == "none" {
		options = append(options, matio.WithComment(""))
	} else if cmd.Flag("comment").Changed {
		options = append(options, matio.WithComment(f.comment))
	}
	return options, nil
}

// open opens an input as the flags say. More options take the place of theirs.
func (f *textFlags) open(cmd *cobra.Command, name string, more ...matio.Option) (*matio.File, error) {
	options, err := f.options(cmd)
	if err != nil {
		return nil, err
	}
	options = append(options, more...)
	// Waiting for a pipe or parsing a long text must not hold up an interrupt.
	var file *matio.File
	opened := make(chan error, 1)
	go func() {
		var err error
		file, err = matio.Open(name, options...)
		opened <- err
	}()
	select {
	case err := <-opened:
		return file, err
	case <-cmd.Context().Done():
		return nil, cmd.Context().Err()
	}
}

// closeInput tells how a file was read, and closes it.
func closeInput(cmd *cobra.Command, file *matio.File) {
	for _, note := range file.Notes() {
		notef(cmd, "%s: %s", file.Name(), note)
	}
	file.Close()
}

// jobFlags are what factor and solve share.
type jobFlags struct {
	algorithmFlags
	text              textFlags
	output            string
	memory, gpuMemory byteCount
}

func (f *jobFlags) add(cmd *cobra.Command, outputUsage string) {
	cmd.Flags().SortFlags = false
	cmd.Flags().StringVarP(&f.output, "output", "o", "", outputUsage)
	f.algorithmFlags.add(cmd)
	cmd.Flags().Var(&f.memory, "memory", "host memory for one chunk of the batch, such as 2GiB (default 96MiB, or 1GiB for a GPU)")
	cmd.Flags().Var(&f.gpuMemory, "gpu-memory", "most GPU memory to use (default: by what is free)")
	f.text.add(cmd)
}

// configure checks the flags against the inputs and opens the device. Call
// finish when the job ends.
func (f *jobFlags) configure(cmd *cobra.Command, inputs ...*matio.File) (config filejob.Config, finish func(), err error) {
	config = filejob.Config{Output: f.output, Memory: int64(f.memory), Options: append(f.options(), qrlib.WithMemoryLimit(int64(f.gpuMemory)))}
	if err := checkOutput(cmd, f.output, namesOf(inputs, (*matio.File).Path)); err != nil {
		return config, nil, err
	}
	wide := slices.ContainsFunc(inputs, func(file *matio.File) bool {
		return !slices.Contains([]string{"float16", "bfloat16", "float32"}, file.Type())
	})
	if config.Float64, err = f.useFloat64(wide); err != nil {
		return config, nil, err
	}
	// Wrong options, like bad input, end the command before it has said anything else.
	if _, err := qrlib.Describe[float32]("cpu", qrlib.Shape{Batch: 1, M: 1, N: 1}, config.Options...); errors.Is(err, qrlib.ErrOption) {
		return config, nil, err
	}
	// The heap is a few large arrays without pointers: cheap to collect, dear to double.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(25)
	}
	config.Progress, finish = lazyProgress(cmd, "matrices")
	config.Device, err = openQuietly(cmd)
	config.Started = func() { announceDevice(cmd, config.Device) }
	return config, finish, err
}

// checkOutput refuses a name that would lose an input, or promise another format.
func checkOutput(cmd *cobra.Command, output string, inputs []string) error {
	if output == "" && !cmd.Flag("output").Changed {
		return nil
	}
	if slices.Contains(inputs, "-") {
		inputs = append(inputs, "/dev/stdin") // which may be redirected from a file
	}
	if err := atomicfile.CheckDistinct(output, inputs...); err != nil {
		return usageError{err}
	}
	if extension := strings.ToLower(filepath.Ext(output)); extension != ".npz" && extension != ".npy" {
		return usagef("the output's name must end in .npz or .npy, not %q", output)
	}
	return nil
}

// lazyProgress draws a bar from the first report on. Until finish, a closed pipe on
// standard error does not end the process, which would leave temporary files behind.
func lazyProgress(cmd *cobra.Command, description string) (report func(done, total int), finish func()) {
	var bar *progressbar.ProgressBar
	brokenPipe := make(chan os.Signal, 1)
	signal.Notify(brokenPipe, syscall.SIGPIPE)
	report = func(done, total int) {
		if bar == nil {
			bar = newProgress(cmd, total, description)
		}
		_ = bar.Set(done) // a bar that cannot be drawn is no reason to stop
	}
	finish = func() {
		if bar != nil && !bar.IsFinished() {
			_ = bar.Clear()
		}
		signal.Stop(brokenPipe)
	}
	return report, finish
}

// byteCount is the value of a flag such as --memory 512MiB.
type byteCount int64

var byteCountForm = regexp.MustCompile(`^(\d{1,15}(?:\.\d+)?) ?(?:([KMGT])I?)?B?$`)

func (b *byteCount) Type() string   { return "size" }
func (b *byteCount) String() string { return strconv.FormatInt(int64(*b), 10) }

func (b *byteCount) Set(text string) error {
	if parts := byteCountForm.FindStringSubmatch(strings.ToUpper(text)); parts != nil {
		bytes, _ := strconv.ParseFloat(parts[1], 64) // the pattern has checked it
		if parts[2] != "" {
			bytes *= float64(int64(1024) << (10 * strings.Index("KMGT", parts[2])))
		}
		if bytes >= 1 && bytes < 1<<62 {
			*b = byteCount(bytes)
			return nil
		}
	}
	return errors.New("give a size such as 512MiB or 8G")
}
