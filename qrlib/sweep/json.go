package sweep

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
)

// number is a float64 that survives JSON, which has no NaN or infinity: those
// travel as the strings "NaN", "+Inf" and "-Inf".
type number float64

func (n number) MarshalJSON() ([]byte, error) {
	x := float64(n)
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return json.Marshal(strconv.FormatFloat(x, 'g', -1, 64))
	}
	return json.Marshal(x)
}

func (n *number) UnmarshalJSON(data []byte) error {
	switch string(data) {
	case `"NaN"`:
		*n = number(math.NaN())
	case `"+Inf"`:
		*n = number(math.Inf(1))
	case `"-Inf"`:
		*n = number(math.Inf(-1))
	default:
		if json.Unmarshal(data, (*float64)(n)) != nil {
			return fmt.Errorf("%.40s is not a number", data)
		}
	}
	return nil
}

// plainRecord is Record without its JSON methods.
type plainRecord Record

// wireRecord replaces the fields that need not be finite. They are null in a
// case that did not run, and so are the errors of one that was not checked.
type wireRecord struct {
	*plainRecord
	MS             *number `json:"ms"`
	Residual       *number `json:"residual"`
	ColumnResidual *number `json:"column_residual"`
	Orthogonality  *number `json:"orthogonality"`
}

// MarshalJSON writes the record as one object, even if its errors are NaN.
func (r Record) MarshalJSON() ([]byte, error) {
	if r.Version == 0 {
		r.Version = FormatVersion
	}
	w := wireRecord{plainRecord: (*plainRecord)(&r)}
	if r.Ran() {
		w.MS = (*number)(&r.MS)
	}
	if r.Ran() && !r.Unchecked {
		w.Residual = (*number)(&r.Residual)
		w.ColumnResidual, w.Orthogonality = (*number)(&r.ColumnResidual), (*number)(&r.Orthogonality)
	}
	return json.Marshal(w)
}

// UnmarshalJSON reads what MarshalJSON wrote. A time or an error that is
// absent becomes NaN, so that it cannot pass for a perfect result.
func (r *Record) UnmarshalJSON(data []byte) error {
	w := struct {
		wireRecord
		Gate *bool `json:"gate"`
	}{wireRecord: wireRecord{plainRecord: (*plainRecord)(r)}}
	if err := json.Unmarshal(data, &w); err != nil {
		return err
	}
	r.MS, r.Residual = w.MS.orNaN(), w.Residual.orNaN()
	r.ColumnResidual, r.Orthogonality = w.ColumnResidual.orNaN(), w.Orthogonality.orNaN()
	r.Unchecked = r.Ran() && w.Residual == nil
	if w.Gate != nil {
		r.Gate = *w.Gate
	} else {
		r.judge(w.Orthogonality != nil)
	}
	return nil
}

func (n *number) orNaN() float64 {
	if n == nil {
		return math.NaN()
	}
	return float64(*n)
}
