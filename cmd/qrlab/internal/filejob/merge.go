package filejob

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/matio"
)

// shardFile is the output of one shard of a Factoring.
type shardFile struct {
	Shard
	path        string
	fingerprint float64
	leading     []int
	names       []string // of its results
}

// Merge joins the files of all the shards of one Factoring, given in any order,
// into the file that one job would have written. It returns that file's arrays.
func Merge(ctx context.Context, paths []string, output string, progress func(done, total int)) ([]Array, error) {
	shards, err := orderShards(paths)
	if err != nil {
		return nil, err
	}
	arrays, err := shards[0].wholeArrays()
	if err != nil {
		return nil, err
	}
	out, err := newSink(output, arrays)
	if err != nil {
		return nil, err
	}
	defer out.discard()
	for i, array := range arrays {
		for j, shard := range shards {
			if err := shard.copyArray(ctx, array, out); err != nil {
				return nil, err
			}
			progress(i*len(shards)+j+1, len(arrays)*len(shards))
		}
	}
	return arrays, out.commit()
}

// orderShards checks that the files are all the shards of one job, once each.
func orderShards(paths []string) ([]shardFile, error) {
	var shards []shardFile
	for _, path := range paths {
		shard, err := openShard(path)
		if err != nil {
			return nil, err
		}
		if len(shards) > 0 && (shard.Count != shards[0].Count || shard.fingerprint != shards[0].fingerprint) {
			return nil, fmt.Errorf("%s and %s come from different jobs: their inputs, options or numbers of shards differ", shards[0].path, path)
		}
		shards = append(shards, shard)
	}
	if len(shards) == 0 {
		return nil, errors.New("there are no shards to merge")
	}
	slices.SortStableFunc(shards, func(a, b shardFile) int { return a.Index - b.Index })
	for i := 1; i < len(shards); i++ {
		if shards[i].Index == shards[i-1].Index {
			return nil, fmt.Errorf("%s and %s are both shard %d/%d", shards[i-1].path, shards[i].path, shards[i].Index, shards[i].Count)
		}
	}
	for i, count := 0, shards[0].Count; i < count; i++ {
		if i == len(shards) || shards[i].Index != i {
			return nil, fmt.Errorf("shard %d/%d is missing (%d of %[2]d were given)", i, count, len(shards))
		}
	}
	return shards, nil
}

func openShard(path string) (shardFile, error) {
	names, err := matio.Arrays(path)
	if err != nil {
		return shardFile{}, err
	}
	notShard := fmt.Errorf("%s is not the output of 'qrlab factor --shard'", path)
	if !slices.Contains(names, shardArray) || !slices.Contains(names, batchArray) {
		return shardFile{}, notShard
	}
	place, err := matio.Read[float64](path + ":" + shardArray)
	if err != nil {
		return shardFile{}, err
	}
	leading, err := matio.Read[float64](path + ":" + batchArray)
	if err != nil {
		return shardFile{}, err
	}
	if len(place.Data) != 3 || !(place.Data[0] >= 0 && place.Data[0] < place.Data[1]) {
		return shardFile{}, notShard
	}
	return shardFile{
		Shard: Shard{int(place.Data[0]), int(place.Data[1])}, path: path, fingerprint: place.Data[2],
		leading: convert[int](leading.Data),
		names:   slices.DeleteFunc(names, func(name string) bool { return name == shardArray || name == batchArray }),
	}, nil
}

// wholeArrays describes the merged results.
func (s shardFile) wholeArrays() ([]Array, error) {
	var arrays []Array
	for _, name := range s.names {
		file, err := matio.Open(s.path + ":" + name)
		if err != nil {
			return nil, err
		}
		file.Close()
		dims := append(append([]int{}, s.leading...), file.Dims()[1:]...)
		arrays = append(arrays, Array{Header: matio.Header{Name: name, Type: file.Type(), Dims: dims}})
	}
	return arrays, nil
}

func (s shardFile) copyArray(ctx context.Context, array Array, out *sink) error {
	file, err := matio.Open(s.path + ":" + array.Name)
	if err != nil {
		return err
	}
	defer file.Close()
	shape := file.Shape()
	each := cost{held: float64(shape.M*shape.N) * sizeOf[float64]()}
	return Config{Device: qrlib.CPU()}.eachChunk(ctx, 0, shape.Batch, each, func(first, count int) error {
		switch array.Type {
		case "float32":
			return copyRange[float32, float32](file, first, count, array.Name, out)
		case "float64":
			return copyRange[float64, float64](file, first, count, array.Name, out)
		}
		return copyRange[float64, int64](file, first, count, array.Name, out) // float64 holds any index exactly
	})
}

func copyRange[Read qrlib.Float, Written matio.Number](file *matio.File, first, count int, name string, out *sink) error {
	batch, err := matio.ReadRange[Read](file, first, count)
	if err != nil {
		return err
	}
	put(out, name, convert[Written](batch.Data))
	return out.err
}
