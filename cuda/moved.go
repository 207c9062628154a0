package cuda

// moved gives the present path of each file that a release had elsewhere. Programs
// and custom kernels may still name it by the old one, so entries are never removed.
var moved = map[string]string{
	"build_t.cu":                "updates/build_t.cu",
	"build_u.cu":                "updates/build_u.cu",
	"check.cu":                  "checking/check.cu",
	"cholesky/crew.cuh":         "cholesky/block_group.cuh",
	"cholesky/t_factor.cuh":     "q/t_factor.cuh",
	"cholesky_panel.cu":         "cholesky/cholesky_panel.cu",
	"cluster_panel.cu":          "panels/cluster_panel.cu",
	"column_pipeline.cu":        "panels/column_pipeline.cu",
	"copy_r.cu":                 "q/copy_r.cu",
	"deflate.cu":                "scaling/deflate.cu",
	"fused_update.cu":           "updates/fused_update.cu",
	"gather_v.cu":               "updates/gather_v.cu",
	"generate.cu":               "checking/generate.cu",
	"global_panel.cu":           "panels/global_panel.cu",
	"grid_panel.cu":             "panels/grid_panel.cu",
	"inner_products.cu":         "updates/inner_products.cu",
	"lib/block_product.cuh":     "updates/block_product.cuh",
	"lib/column_tile.cuh":       "panels/column_tile.cuh",
	"lib/global_reflectors.cuh": "panels/global_reflectors.cuh",
	"lib/random.cuh":            "checking/random.cuh",
	"lib/strip.cuh":             "sweep/strip.cuh",
	"lib/strip_fp32.cuh":        "sweep/strip_fp32.cuh",
	"lib/strip_memory.cuh":      "sweep/strip_memory.cuh",
	"lib/tile.cuh":              "tile/tile.cuh",
	"lib/tile_memory.cuh":       "tile/tile_memory.cuh",
	"operands.cu":               "q/operands.cu",
	"pack_reflectors.cu":        "q/pack_reflectors.cu",
	"pivot.cu":                  "solve/pivot.cu",
	"refine.cu":                 "solve/refine.cu",
	"register_panel.cu":         "panels/register_panel.cu",
	"register_tile.cu":          "tile/register_tile.cu",
	"register_tile_q.cu":        "q/register_tile_q.cu",
	"scale.cu":                  "scaling/scale.cu",
	"shared_panel.cu":           "panels/shared_panel.cu",
	"solve.cu":                  "solve/solve.cu",
	"solve_small.cu":            "solve/solve_small.cu",
	"split_product.cu":          "updates/split_product.cu",
	"sum_parts.cu":              "updates/sum_parts.cu",
	"sweep.cu":                  "sweep/sweep.cu",
	"transpose.cu":              "checking/transpose.cu",
	"tsqr_recover.cu":           "panels/tsqr_recover.cu",
	"tsqr_tree.cu":              "panels/tsqr_tree.cu",
	"unblocked.cu":              "panels/unblocked.cu",
	"whole_shared.cu":           "panels/whole_shared.cu",
}

// PresentPath is where the file that had this path is. Any other path is returned as it is.
func PresentPath(path string) string {
	if present, ok := moved[path]; ok {
		return present
	}
	return path
}
