package toymodel_test

import (
	"slices"
	"testing"

	"github.com/gomlx/gomlx/backends/simplego"
	"github.com/gomlx/gomlx/pkg/ml/train/optimizers"

	"github.com/qrlab/qrlab/qrlib/experimental/toymodel"
	"github.com/qrlab/qrlab/qrlib/qrmlx"
)

// Adam gets its best learning rate and second beta for each seed. SOAP gets one
// setting for all three.
func TestSOAPBeatsATunedAdam(t *testing.T) {
	const steps, soapRate = 200, 0.03
	backend, err := simplego.New("")
	if err != nil {
		t.Fatal(err)
	}
	for seed := range uint64(3) {
		finalLoss := func(optimizer optimizers.Interface, rate float64) float64 {
			result, err := toymodel.Train(t.Context(), backend, optimizer, rate, steps, seed)
			if err != nil {
				t.Fatal(err)
			}
			return result.FinalLoss()
		}
		var adam []float64
		for _, rate := range []float64{0.003, 0.01, 0.03, 0.1, 0.3} {
			adam = append(adam, min(finalLoss(optimizers.Adam().Done(), rate), finalLoss(optimizers.Adam().Betas(0.95, 0.95).Done(), rate)))
		}
		soap, best := finalLoss(qrmlx.NewSOAP(backend), soapRate), slices.Min(adam)
		t.Logf("seed %d: SOAP %.3g, Adam %.3g", seed, soap, adam)
		if best == adam[0] || best == adam[len(adam)-1] {
			t.Errorf("seed %d: Adam's best rate is at an end of those tried", seed)
		}
		if !(soap < best) {
			t.Errorf("seed %d: SOAP reached %g and Adam %g", seed, soap, best)
		}
	}
}
