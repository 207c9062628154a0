# Settings of `make repl`: jupyter console on the GoNB kernel, with qrlab imported.
from jupyter_console import ptshell
from pygments.lexers import GoLexer

Shell = ptshell.ZMQTerminalInteractiveShell

PRELUDE = """%noautoget
import (
    "github.com/qrlab/qrlab/plots"
    "github.com/qrlab/qrlab/qrlib"
    "github.com/qrlab/qrlab/qrlib/matgen"
    "github.com/qrlab/qrlab/qrlib/matio"
    "github.com/qrlab/qrlab/qrlib/sweep"
    "github.com/qrlab/qrlab/qrlib/verify"
)

var ctx = context.Background()

func must[T any](value T, err error) T {
    if err != nil {
        panic(err)
    }
    return value
}
"""

GREETING = """

qrlib, matgen, matio, verify, sweep and plots are imported; ctx and must(value, err) are defined.
Declarations are kept. Statements follow a line of %%. An empty line runs the entry, and Ctrl-D leaves.

    %%
    a := must(qrlib.WrapBatch([]float64{3, 1, 4, 2}, 1, 2, 2))
    fmt.Println(must(qrlib.Factor(ctx, a)).R())
"""

# GoNB names no lexer, and does not say whether an entry is complete.
ptshell.get_pygments_lexer = lambda name: GoLexer
Shell.check_complete = lambda shell, code: (code != "" and not code.endswith("\n"), "")
c.JupyterConsoleApp.confirm_exit = False


def mainloop(shell, prompt=Shell.mainloop):
    shell.run_cell(PRELUDE, store_history=False)
    print(GREETING)
    prompt(shell)


Shell.mainloop = mainloop
