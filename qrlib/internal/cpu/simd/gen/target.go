package main

import (
	"fmt"
	"math"
	"strings"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

type instruction = func(...Op)

// target is an instruction set and an element type.
type target struct {
	wide  bool // AVX-512
	bytes int  // of a vector
	size  int  // of an element

	broadcast, plus, minus, times, over, root, larger, smaller, compare instruction
	// fma(a, b, c) is c += a·b, fnma is c −= a·b, and scaleAdd is c = c·b + a.
	fma, fnma, scaleAdd instruction
	// fmaElement is fma with one element of memory in every lane of a. AVX2 lacks it.
	fmaElement instruction

	labels, registers int // handed out in the current function
}

func targets() []*target {
	single := target{
		size: 4, broadcast: VBROADCASTSS, plus: VADDPS, minus: VSUBPS, times: VMULPS, over: VDIVPS, root: VSQRTPS,
		larger: VMAXPS, smaller: VMINPS, compare: VCMPPS, fma: VFMADD231PS, fnma: VFNMADD231PS, scaleAdd: VFMADD213PS,
		fmaElement: VFMADD231PS_BCST,
	}
	double := target{
		size: 8, broadcast: VBROADCASTSD, plus: VADDPD, minus: VSUBPD, times: VMULPD, over: VDIVPD, root: VSQRTPD,
		larger: VMAXPD, smaller: VMINPD, compare: VCMPPD, fma: VFMADD231PD, fnma: VFNMADD231PD, scaleAdd: VFMADD213PD,
		fmaElement: VFMADD231PD_BCST,
	}
	var all []*target
	for _, bytes := range []int{32, 64} {
		for _, t := range []target{single, double} {
			t.bytes, t.wide = bytes, bytes == 64
			all = append(all, &t)
		}
	}
	return all
}

func (t *target) lanes() int { return t.bytes / t.size }

// function starts a kernel, named like copyAVX2Float32. T in the parameters is the element type.
func (t *target) function(name, parameters string) { t.declare(name, "func("+parameters+")") }

// declare is function for a whole signature, which may have a result.
func (t *target) declare(name, signature string) {
	set := map[bool]string{false: "AVX2", true: "AVX512"}[t.wide]
	signature = strings.ReplaceAll(signature, "T", fmt.Sprint("float", 8*t.size))
	TEXT(fmt.Sprint(name, set, "Float", 8*t.size), NOSPLIT, signature)
	Pragma("noescape")
	t.labels, t.registers = 0, 0
}

func (t *target) finish() {
	VZEROUPPER()
	RET()
}

// vector hands out the next register. They are placed by hand because AVX2 has
// only the first sixteen.
func (t *target) vector() reg.VecPhysical {
	spec := reg.S256
	if t.wide {
		spec = reg.S512
	} else if t.registers == 16 {
		panic("out of vector registers")
	}
	t.registers++
	return reg.Vector.Lookup(reg.Index(t.registers-1), spec).(reg.VecPhysical)
}

func (t *target) vectors(n int) []reg.VecPhysical {
	all := make([]reg.VecPhysical, n)
	for i := range all {
		all[i] = t.vector()
	}
	return all
}

// scope takes back the registers that body is given.
func (t *target) scope(body func()) {
	before := t.registers
	body()
	t.registers = before
}

func zero(vectors ...reg.VecPhysical) {
	for _, v := range vectors {
		VXORPS(v, v, v)
	}
}

// splat fills v with the low bytes of an integer register, in elements of the given size.
func splat(from reg.Register, size int, v reg.VecPhysical) {
	VMOVQ(from, v.AsX())
	if size == 4 {
		VPBROADCASTD(v.AsX(), v)
	} else {
		VPBROADCASTQ(v.AsX(), v)
	}
}

// constant returns a new register filled with x.
func (t *target) constant(x float64) reg.VecPhysical {
	bits := math.Float64bits(x)
	if t.size == 4 {
		bits = uint64(math.Float32bits(float32(x)))
	}
	word, v := GP64(), t.vector()
	MOVQ(U64(bits), word)
	splat(word, t.size, v)
	return v
}

// largestUnit is the largest power of two whose reciprocal is a normal number.
func (t *target) largestUnit() float64 { return map[int]float64{4: 0x1p126, 8: 0x1p1022}[t.size] }

// exponentMask has the bits of +Inf.
func (t *target) exponentMask() reg.VecPhysical { return t.constant(math.Inf(1)) }

// signMask has the bits of −0.
func (t *target) signMask() reg.VecPhysical { return t.constant(math.Copysign(0, -1)) }

// scalar returns a new register filled with a parameter.
func (t *target) scalar(name string) reg.VecPhysical {
	parameter, err := Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	v := t.vector()
	t.broadcast(parameter.Addr, v)
	return v
}

func integer(name string) reg.Register { return Load(Param(name), GP64()) }

func pointer(name string) reg.Register { return Load(Param(name).Base(), GP64()) }

// inBytes loads a parameter that counts elements.
func (t *target) inBytes(name string) reg.Register {
	r := integer(name)
	IMUL3Q(U32(t.size), r, r)
	return r
}

func copyOf(from Op) reg.Register {
	r := GP64()
	MOVQ(from, r)
	return r
}

func at(base reg.Register) Mem { return Mem{Base: base} }

func sum(base, offset reg.Register) Mem { return Mem{Base: base, Index: offset, Scale: 1} }
