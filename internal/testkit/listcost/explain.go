package listcost

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
)

// buffers matches the buffer counts in a query plan. The first match is the top node's, which includes the
// nodes below it.
var buffers = regexp.MustCompile(`Buffers: shared(?: hit=(\d+))?(?: read=(\d+))?`)

// explain runs statements under a plan_cache_mode, and adds up what they read.
func explain(ctx context.Context, conn *pgx.Conn, mode string, statements []pgx.TraceQueryStartData) (Cost, error) {
	var cost Cost
	for _, s := range statements {
		if _, err := conn.Exec(ctx, "SET plan_cache_mode = "+mode+"; DEALLOCATE ALL; PREPARE page AS "+s.SQL); err != nil {
			return cost, err
		}
		call := "page"
		args := []any{pgx.QueryExecModeSimpleProtocol}
		if len(s.Args) > 0 {
			placeholders := make([]string, len(s.Args))
			for i := range s.Args {
				placeholders[i] = fmt.Sprintf("$%d", i+1)
			}
			call += "(" + strings.Join(placeholders, ", ") + ")"
		}
		args = append(args, s.Args...)
		// A function plans its own statements at its first call, which reads the catalog.
		if _, err := conn.Exec(ctx, "EXECUTE "+call, args...); err != nil {
			return cost, err
		}
		rows, _ := conn.Query(ctx, "EXPLAIN (ANALYZE, BUFFERS, TIMING OFF) EXECUTE "+call, args...)
		lines, err := pgx.CollectRows(rows, pgx.RowTo[string])
		if err != nil {
			return cost, err
		}
		plan, _, _ := strings.Cut(strings.Join(lines, "\n"), "\nPlanning")
		if counts := buffers.FindStringSubmatch(plan); counts != nil {
			hit, _ := strconv.Atoi(counts[1])
			read, _ := strconv.Atoi(counts[2])
			cost.Buffers += hit + read
		}
		cost.Plans += fmt.Sprintf("%s, %v:\n%s\n", mode, s.Args, plan)
	}
	return cost, nil
}
