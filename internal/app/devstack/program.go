package devstack

import (
	"context"
	"os/exec"
)

// Program is a server other than Postgres and Redis. Like them, it cannot outlive this process.
type Program struct{ proc *process }

// StartProgram starts cmd and waits for it to print readyLine. Its output
// replaces logPath.
func StartProgram(ctx context.Context, cmd *exec.Cmd, logPath, readyLine string) (Program, error) {
	proc, err := serve(ctx, cmd, logPath, readyLine)
	return Program{proc}, err
}

// Wait returns when the program has exited, with the error of [exec.Cmd.Wait].
func (p Program) Wait() error {
	<-p.proc.exited
	return p.proc.err
}
