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
	checksums   []float64 // of the arithmetic and the input, or nil
	leading     []int
	names       []string // of its results
}

// Merged tells what [Merge] did.
type Merged struct {
	Arrays []Array
	// Unchecked are the shards without checksums of their arithmetic and input.
	Unchecked []string
}

// Merge joins the files of all the shards of one Factoring, given in any order,
// into the file that one job would have written.
func Merge(ctx context.Context, paths []string, output string, progress func(done, total int)) (*Merged, error) {
	shards, err := orderShards(paths)
	if err != nil {
		return nil, err
	}
	unchecked, err := compareChecksums(shards)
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
	return &Merged{arrays, unchecked}, out.commit()
}

// compareChecksums refuses shards that differ in them, and lists those that have none.
func compareChecksums(shards []shardFile) (unchecked []string, err error) {
	var first shardFile
	for _, shard := range shards {
		switch {
		case shard.checksums == nil:
			unchecked = append(unchecked, shard.path)
		case first.checksums == nil:
			first = shard
		case shard.checksums[0] != first.checksums[0]:
			return nil, fmt.Errorf("%s and %s come from different jobs: their --precision or --deflation differs", first.path, shard.path)
		case shard.checksums[1] != first.checksums[1]:
			return nil, fmt.Errorf("%s and %s come from different jobs: their inputs differ", first.path, shard.path)
		}
	}
	return unchecked, nil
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
	var checksums []float64
	if slices.Contains(names, checksumsArray) {
		stored, err := matio.Read[float64](path + ":" + checksumsArray)
		if err != nil {
			return shardFile{}, err
		}
		if checksums = stored.Data; len(checksums) != 2 {
			return shardFile{}, notShard
		}
	}
	isOwn := func(name string) bool { return name == shardArray || name == batchArray || name == checksumsArray }
	return shardFile{
		Shard: Shard{int(place.Data[0]), int(place.Data[1])}, path: path, fingerprint: place.Data[2], checksums: checksums,
		leading: convert[int](leading.Data),
		names:   slices.DeleteFunc(names, isOwn),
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
	each := cost{held: 2 * float64(shape.M*shape.N) * sizeOf[float64]()} // as read, and as written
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
